-- Notes in KEYS[1], which holds the sender's last reply, that the batch which ARGV[1] names runs in parts.
-- Returns the note, or the batch's reply if it has run whole.
local note, last = ARGV[1], redis.call('MGET', KEYS[1])[1]
if last and #last >= #note then
  local node, sequence = struct.unpack('<dd', note)
  local lastNode, lastSequence = struct.unpack('<dd', last)
  if lastNode == node and lastSequence >= sequence then return last end
end
redis.call('SET', KEYS[1], note, 'PX', '86400000')
return note
