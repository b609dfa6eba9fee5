-- The stored form of one client under one policy. Later releases must read it: see docs/redis.md.

local FORMAT, HEAD, COUNTER = 1, '<Bd', '<BBdddddI4c0'
local NOT_BLOCKED = pack(HEAD, FORMAT, 0)

-- A reset leaves a note for each count that it erases, so that no charge from before it is refunded from the count that
-- follows. A note is stored as a fixed window that ends when the erased count would have. Its period is that count's kind,
-- which is shorter than any limit's period. Its part is that count's period, and its extra is the reset's stamp.
local function isResetNote(t) return t.period <= QUOTA end

-- Returns the counters as a list with the fields blockedUntil and resetStamp.
-- Raises an error or returns nil if the value is not ours.
local function decode(value)
  local format, blockedUntil, at = unpackAt(HEAD, value)
  if format ~= FORMAT or not (blockedUntil >= 0 and blockedUntil < 2 ^ 53) then return nil end
  -- The nil makes room for the first counter.
  local state = { nil, blockedUntil = blockedUntil, resetStamp = 0 }
  while at <= #value do
    local kind, refusing, period, used, time, part, extra, list
    kind, refusing, period, used, time, part, extra, list, at = unpackAt(COUNTER, value, at)
    local sound = kind >= LOG and kind <= PLACES and #list % (kind == PLACES and 24 or 16) == 0
      and period >= 1 and period <= LONGEST and time >= 0 and time < 2 ^ 53
      and used >= 0 and used <= BOUNDLESS and part >= 0 and part <= BOUNDLESS
      and extra >= ((kind == TOKEN or kind == LEAKY) and 1 or 0) and extra < 2 ^ 53
    if not sound then return nil end
    if period <= QUOTA and extra > state.resetStamp then state.resetStamp = extra end
    state[#state + 1] = {
      kind = kind, refusing = refusing, period = period, used = used, time = time, part = part, extra = extra, list = list,
    }
  end
  return state
end

-- What cannot be read counts as a new client, and is overwritten.
local function stateOf(value)
  if value then
    local readable, state = pcall(decode, value)
    if readable and state then return state end
  end
  return { blockedUntil = 0, resetStamp = 0 }
end

local function counterOf(state, limit)
  for i = 1, #state do
    local t = state[i]
    if t.kind == limit.kind and t.period == limit.period then return t end
  end
  local t = { kind = limit.kind, refusing = 0, period = limit.period, used = 0, time = 0, part = 0, extra = 1, list = '' }
  state[#state + 1] = t
  return t
end

-- While a Cluster moves a state's slot, each node's last reply is kept in the state, and so moves with it. It is stored as places
-- with a period that no limit has. Its extra is the node, and its list is the reply, filled up to the length that places have.
local KEPT_REPLY, REPLY_KEPT_IN_STATE = 7, 300e6

local function keptReplyOf(state, node)
  for i = 1, #state do
    local t = state[i]
    if t.kind == PLACES and t.period == KEPT_REPLY and t.extra == node then return t end
  end
  local t = { kind = PLACES, refusing = 0, period = KEPT_REPLY, used = 0, time = 0, part = 0, extra = node, list = '' }
  state[#state + 1] = t
  return t
end

local function keepReply(state, node, reply, now)
  local t = keptReplyOf(state, node)
  t.list, t.time = reply .. string.rep(' ', -#reply % 24), now + REPLY_KEPT_IN_STATE
end

local function storedPlacesOf(state, node)
  for i = 1, #state do
    local t = state[i]
    for at = 1, t.kind == PLACES and t.period ~= KEPT_REPLY and #t.list or 0, 24 do
      local holder, count = unpackAt('<dd', t.list, at)
      if holder == node then return count end
    end
  end
  return 0
end

local function resetNoteOf(state, counted)
  for i = 1, #state do
    local t = state[i]
    if t.period == counted.kind and t.part == counted.period then return t end
  end
end

local function wasResetSince(state, limit, stamp, now)
  local note = state.resetStamp > stamp and resetNoteOf(state, limit)
  return note and note.extra > stamp and note.time > now
end

local function reset(state, includeQuota, now, rulesOf)
  local stamp = max(now, state.resetStamp + 1)
  state.blockedUntil = 0
  for i = #state, 1, -1 do
    local t = state[i]
    if t.kind ~= PLACES and (t.kind ~= QUOTA or includeQuota) and not isResetNote(t) then
      table.remove(state, i)
      local ends, note = rulesOf(t.kind).freshAt(t), resetNoteOf(state, t)
      if ends > now then
        if not note then
          note = { kind = WINDOW, refusing = 0, period = t.kind, used = 1, time = 0, part = t.period, extra = 0, list = '' }
          state[#state + 1] = note
        end
        note.time, note.extra, state.resetStamp = max(note.time, ends), stamp, stamp
      end
    end
  end
end

-- Returns the value without the counters that equal new ones, and the time from which all of it equals a new client's.
local function encode(state, now, rulesOf)
  local freshAt = state.blockedUntil
  local value = freshAt > now and pack(HEAD, FORMAT, freshAt) or NOT_BLOCKED
  for i = 1, #state do
    local t = state[i]
    local ends = rulesOf(t.kind).freshAt(t)
    if ends > now then
      value = value .. pack(COUNTER, t.kind, t.refusing, t.period, t.used, t.time, t.part, t.extra, #t.list, t.list)
      if ends > freshAt then freshAt = ends end
    end
  end
  return value, freshAt
end
