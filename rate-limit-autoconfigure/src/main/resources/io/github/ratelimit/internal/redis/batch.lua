-- Runs one batch of calls, in order. BatchCodec.java writes the request and reads the reply.
-- The first key holds the sender's last reply. A batch that follows one in transit also names the key of that one's reply.
-- A part of a batch names neither, and keeps its reply in its one state. The other keys hold the clients' states.

local RESERVE, RESERVE_IN_SHADOW, READ, ADJUST, CATCH_UP, BLOCK, RESET = 1, 2, 3, 4, 5, 6, 7
local REPLY_KEPT_MILLIS, STEP_WAITED_OUT = '86400000', 1e6

-- An operation's reply ends with how long the client is blocked, whether the cost was taken, and the stamp of its last reset.
local TAKEN_AND_NEVER_RESET = pack('<dBd', 0, 1, 0)

local request = ARGV[1]
local node, sequence, now, useRedisTime, graceMillis, placeLifetime, replyKeys, allowanceCount, at = unpackAt('<dddBddBH', request)
local values = redis.call('MGET', unpack(KEYS))

local states = {}
for k = replyKeys + 1, #KEYS do
  states[k - replyKeys] = stateOf(values[k])
end

local function isReplyFrom(value, leastSequence)
  if not value or #value < 16 then return false end
  local lastNode, lastSequence = unpackAt('<dd', value)
  return lastNode == node and lastSequence >= leastSequence
end

-- A batch that is sent again gets its first reply, or the note that it runs in parts. One that was overtaken has nobody waiting for it.
local last = values[1]
if replyKeys == 0 then last = keptReplyOf(states[1], node).list end
if isReplyFrom(last, sequence) then return last end

-- A batch must not run before the one that it follows, nor while that runs in parts.
if replyKeys == 2 and not (isReplyFrom(values[2], sequence - 1) and #values[2] > 16) then return '' end

if useRedisTime == 1 then
  local time = redis.pcall('TIME')
  if time.err then useRedisTime = 0 else now = time[1] * 1e6 + time[2] end
end

local made = {}
local function rulesOf(kind)
  local rules = made[kind]
  if not rules then
    rules = makers[kind](node, placeLifetime)
    made[kind] = rules
  end
  return rules
end

-- An allowance is a list of limits. Its named fields, and its limits' from counter on, are the working space of the running call.
local allowances = {}
for p = 1, allowanceCount do
  local allowance, size = { nil, state = false, action = 0, cost = 0, delay = 0, fits = false }, nil
  size, at = unpackAt('<H', request, at)
  for i = 1, size do
    local kind, count, period, capacity, queue
    kind, count, period, capacity, queue, at = unpackAt('<Bdddd', request, at)
    allowance[i] = {
      kind = kind, count = count, period = period, capacity = capacity, queue = queue, rules = rulesOf(kind),
      counter = false, used = 0, delay = 0, queueDelay = 0, refuses = false, short = false,
    }
  end
  allowances[p] = allowance
end

local reply, replySize = { pack('<dddB', node, sequence, now, useRedisTime) }, 1

-- Works out how long the cost must wait for one limit, and whether that is too long. Verdict.java is its twin.
local function judge(limit, cost, maxWait)
  local kind, used = limit.kind, limit.used
  local highest = limit.capacity == 0 and -1 or kind == LEAKY and 0 or limit.capacity - (kind == PLACES and 1 or cost)
  local delay, queueDelay, refuses = 0, 0, highest < 0
  if used > highest and not refuses then
    delay = limit.rules.timeAtMost(limit.counter, highest) - now
    if kind == LEAKY and used > limit.queue then
      queueDelay = limit.rules.timeAtMost(limit.counter, limit.queue) - now
    end
    local bookable = kind == LOG or kind == TOKEN or kind == LEAKY
    refuses = not bookable or delay > maxWait or queueDelay > 0
  end
  limit.delay, limit.queueDelay, limit.refuses, limit.short = delay, queueDelay, refuses, used > highest
end

local function report(limit, token, unannounced)
  local level = min(limit.used, limit.capacity + limit.queue) - 1
  local resetAfter = level >= 0 and limit.rules.timeAtMost(limit.counter, level) - now or 0
  replySize = replySize + 1
  local newest = limit.kind == LOG and limit.counter.time or limit.kind == WEIGHTED and limit.counter.used or 0
  reply[replySize] = pack('<ddddddB', limit.used, limit.delay, limit.queueDelay, resetAfter, token, newest, unannounced and 1 or 0)
end

-- Advancing a bucket sets its rate, and a reader may not know the plan that the client is on. So it gets a copy.
local function forReading(t)
  if t.kind ~= TOKEN and t.kind ~= LEAKY then return t end
  return { kind = t.kind, refusing = t.refusing, period = t.period, used = t.used, time = t.time, part = t.part, extra = t.extra }
end

local function finish(state, taken)
  local stamp = state.resetStamp
  replySize = replySize + 1
  reply[replySize] = taken and stamp == 0 and TAKEN_AND_NEVER_RESET
    or pack('<dBd', max(0, state.blockedUntil - now), taken and 1 or 0, stamp)
end

-- Mends a rate that lies ahead of Redis's clock. A log may lie ahead for a good reason: a limit that is over its capacity has booked it.
local function mendIfAhead(t, allowance, state)
  local begins = (t.kind == WEIGHTED or t.kind == WINDOW) and t.time - t.period or t.time
  if t.kind >= QUOTA or begins <= now + STEP_WAITED_OUT then return end
  for i = 1, t.kind == LOG and #allowance or 0 do
    if counterOf(state, allowance[i]).used > allowance[i].capacity then return end
  end
  recallFromFuture(t, now)
end

-- The first half of a decision: notes in the allowance whether the cost fits all of its limits.
local function judgeAllowance(allowance, state, action, cost, maxWait, held)
  local fits, delay = state.blockedUntil <= now, 0
  for i = 1, #allowance do
    local limit = allowance[i]
    local t = counterOf(state, limit)
    if action == READ then
      t = forReading(t)
    elseif t.time > now and useRedisTime == 1 then
      mendIfAhead(t, allowance, state)
    end
    limit.counter = t
    limit.used = limit.rules.advance(limit.counter, now, limit.count, held)
    judge(limit, cost, maxWait)
    if limit.refuses then fits = false end
    if limit.delay > delay then delay = limit.delay end
  end
  allowance.state, allowance.action, allowance.cost, allowance.delay, allowance.fits = state, action, cost, delay, fits
end

-- The second half: takes the cost from every limit of the allowance, or from none.
local function conclude(allowance, granted)
  local reserving = allowance.action ~= READ
  local taken = granted and reserving and allowance.fits
  for i = 1, #allowance do
    local limit = allowance[i]
    local t, token, unannounced = limit.counter, 0, false
    if taken then
      local permits = limit.kind == PLACES and 1 or allowance.cost
      token = limit.rules.take(t, permits, now + allowance.delay, limit)
      limit.used, t.refusing = limit.used + permits, 0
    else
      unannounced = limit.short and limit.used > 0 and t.refusing == 0
      if reserving and unannounced and limit.refuses then t.refusing = 1 end
    end
    report(limit, token, unannounced)
  end
  finish(allowance.state, taken)
end

-- Refunds or charges each limit. A refund is dropped if the limit's count was reset after the charge, which had the given
-- stamp. With inPast, a charge counts from the time that its token names.
local function adjust(state, allowance, held, stamp, inPast)
  for i = 1, #allowance do
    local limit, change, token = allowance[i], nil, nil
    change, token, at = unpackAt('<dd', request, at)
    local t, rules = counterOf(state, limit), limit.rules
    rules.advance(t, now, change == 0 and 0 or limit.count, held)
    if change < 0 then
      if not wasResetSince(state, limit, stamp, now) then rules.refund(t, -change, token, now, limit) end
    elseif change > 0 then
      if inPast then takeInPast(t, change, token, now, limit) else token = rules.take(t, change, now, limit) end
      t.refusing = 0
    end
    limit.counter, limit.used, limit.delay, limit.queueDelay = t, rules.advance(t, now, 0, held), 0, 0
    report(limit, token, false)
  end
end

-- The decisions of one call are all judged before any is concluded, so that they are granted all or none.
local judged, judgedCount, granted = {}, 0, true
while at <= #request do
  local endsCall, stateIndex, allowanceIndex, held, askedFor, action, amount, maxWait
  endsCall, stateIndex, allowanceIndex, held, askedFor, action, amount, maxWait, at = unpackAt('<BHHdHBdd', request, at)
  local state, allowance = states[stateIndex], allowances[allowanceIndex]
  -- The sender does not know yet how many of the places that its batches in transit asked for were granted.
  if askedFor > 0 then held = max(held, min(storedPlacesOf(state, node), held + askedFor)) end
  if action <= READ then
    judgeAllowance(allowance, state, action, amount, maxWait, held)
    judgedCount = judgedCount + 1
    judged[judgedCount], granted = allowance, granted and (allowance.fits or action ~= RESERVE)
    if endsCall == 1 then
      for i = 1, judgedCount do conclude(judged[i], granted) end
      judgedCount, granted = 0, true
    end
  else
    if action == ADJUST or action == CATCH_UP then
      adjust(state, allowance, held, amount, action == CATCH_UP)
    elseif action == BLOCK then
      state.blockedUntil = max(state.blockedUntil, now + amount)
    elseif action == RESET then
      reset(state, amount == 1, now, rulesOf)
    end
    finish(state, false)
  end
end

-- Redis refuses a script's first write or none, so a batch is stored whole or not at all.
reply = table.concat(reply)
if replyKeys > 0 then
  redis.call('SET', KEYS[1], reply, 'PX', REPLY_KEPT_MILLIS)
else
  keepReply(states[1], node, reply, now)
end
local call, keys, lastFreshAt, lifetime = redis.call, KEYS, nil, nil
for k = replyKeys + 1, #keys do
  local value, freshAt = encode(states[k - replyKeys], now, rulesOf)
  if freshAt > now then
    if value ~= values[k] then
      if freshAt ~= lastFreshAt then
        lastFreshAt, lifetime = freshAt, string.format('%d', min(freshAt - now, LONGEST) / 1000 + graceMillis)
      end
      call('SET', keys[k], value, 'PX', lifetime)
    end
  elseif values[k] then
    call('SET', keys[k], value, 'PX', '1')
  end
end
return reply
