-- Returns the policy by which this server evicts keys, or nothing if it evicts none or does not allow INFO.
local info = redis.pcall('INFO', 'memory')
if type(info) ~= 'string' or not string.find(info, '\nmaxmemory:[1-9]') then return '' end
local policy = string.match(info, '\nmaxmemory_policy:([%w-]+)')
return policy ~= 'noeviction' and policy or ''
