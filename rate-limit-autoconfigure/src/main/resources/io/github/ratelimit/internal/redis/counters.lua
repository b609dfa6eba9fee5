-- What one key has used of one limit: the twin of the Java counters, which say why each rule is as it is.
--
-- Every counter has the fields used, time, part, extra and list; each kind says what they mean to it. Redis runs this
-- whole file for every call, so a kind's functions are made only when a call needs them.

local LOG, WEIGHTED, WINDOW, TOKEN, LEAKY, QUOTA, PLACES = 1, 2, 3, 4, 5, 6, 7

-- time, part: the newest slot's time and permits. extra: when it opened. list: the older slots, as time and permits.
local function slidingLog()
  local function refundNewest(t, now, permits)
    local refunded = min(permits, t.part)
    t.used, t.part = t.used - refunded, t.part - refunded
    if t.part == 0 and t.list ~= '' then
      t.time, t.part = unpackAt('<dd', t.list, #t.list - 15)
      t.list, t.extra = t.list:sub(1, -17), 0
    elseif t.part == 0 then
      t.time = min(t.time, now)
    end
  end

  local function refundOlder(t, at, permits)
    local time, held = unpackAt('<dd', t.list, at)
    local refunded = min(permits, held)
    t.used = t.used - refunded
    t.list = t.list:sub(1, at - 1) .. (held > refunded and pack('<dd', time, held - refunded) or '') .. t.list:sub(at + 16)
  end

  return {
    advance = function(t, now)
      local expired = now - t.period
      if t.used == 0 or t.time <= expired then
        t.used, t.part, t.list, t.time = 0, 0, '', max(t.time, now)
        return 0
      end
      local at = 1
      while at < #t.list do
        local time, permits = unpackAt('<dd', t.list, at)
        if time > expired then break end
        t.used, at = t.used - permits, at + 16
      end
      if at > 1 then t.list = t.list:sub(at) end
      return t.used
    end,

    timeAtMost = function(t, level)
      local left = t.used
      for at = 1, #t.list, 16 do
        local time, permits = unpackAt('<dd', t.list, at)
        left = left - permits
        if left <= level then return time + t.period end
      end
      return t.time + t.period
    end,

    take = function(t, permits, when, limit)
      local time, added = max(when, t.time), min(permits, BOUNDLESS - t.used)
      if added == 0 then return time end
      if t.part == 0 then
        t.extra = time
      elseif time ~= t.time and not (limit.count > 128 and time - t.extra < floor(t.period / 100)) then
        t.list, t.part, t.extra = t.list .. pack('<dd', t.time, t.part), 0, time
      end
      t.time, t.part, t.used = time, t.part + added, t.used + added
      return time
    end,

    refund = function(t, permits, token, now)
      if t.used == 0 or token <= now - t.period or token > t.time then return end
      local at, time = #t.list + 1, t.time
      while at > 1 do
        local earlier = unpackAt('<d', t.list, at - 16)
        if earlier < token then break end
        at, time = at - 16, earlier
      end
      if time - token > floor(t.period / 100) then return end
      if at > #t.list then refundNewest(t, now, permits) else refundOlder(t, at, permits) end
    end,

    freshAt = function(t)
      return t.used == 0 and 0 or t.time + t.period
    end,
  }
end

-- used, part: this window's count and the previous one's. time: when this window ends.
local function slidingWindow()
  return {
    advance = function(t, now)
      local period = t.period
      if now >= t.time then
        t.part = now < t.time + period and t.used or 0
        t.used, t.time = 0, now - now % period + period
      end
      return t.used + quotient(t.part, min(t.time - now, period), period - 1, period)
    end,

    timeAtMost = function(t, level)
      if t.used <= level then
        return t.time - quotient(level - t.used, t.period, 0, t.part)
      end
      return t.time + t.period - quotient(level, t.period, 0, t.used)
    end,

    take = function(t, permits)
      t.used = min(t.used + permits, BOUNDLESS)
      return t.time
    end,

    refund = function(t, permits, token)
      if token == t.time then
        t.used = max(0, t.used - permits)
      elseif token == t.time - t.period then
        t.part = max(0, t.part - permits)
      end
    end,

    freshAt = function(t)
      return t.used > 0 and t.time + t.period or t.part > 0 and t.time or 0
    end,
  }
end

-- time: when the fixed window or calendar period ends. A quota of 31 days is a month.
local function window()
  return {
    advance = function(t, now)
      if now >= t.time then
        -- Weeks start on Monday, four days after the epoch.
        local origin = t.kind == QUOTA and 4 * DAY or 0
        local monthly = t.kind == QUOTA and t.period == 31 * DAY
        t.used, t.time = 0, monthly and monthEnd(now) or now - (now - origin) % t.period + t.period
      end
      return t.used
    end,

    timeAtMost = function(t)
      return t.time
    end,

    take = function(t, permits)
      t.used = min(t.used + permits, BOUNDLESS)
      return t.time
    end,

    refund = function(t, permits, token)
      if token == t.time then t.used = max(0, t.used - permits) end
    end,

    freshAt = function(t)
      return t.used == 0 and 0 or t.time
    end,
  }
end

-- The level is used - part / period, as of time. extra: the count per period at which it drains.
local function bucket()
  local function timeAtMost(t, level)
    return t.time + quotient(t.used - level, t.period, t.extra - 1 - t.part, t.extra)
  end

  return {
    advance = function(t, now, count)
      if now > t.time then
        if t.used > 0 then
          local drained, progress = quotient(now - t.time, t.extra, t.part, t.period)
          if drained >= t.used then t.used, t.part = 0, 0 else t.used, t.part = t.used - drained, progress end
        end
        t.time = now
      end
      if count > 0 then t.extra = count end
      return t.used
    end,

    timeAtMost = timeAtMost,

    take = function(t, permits)
      t.used = min(t.used + permits, BOUNDLESS)
      return timeAtMost(t, 0)
    end,

    refund = function(t, permits, token, _, limit)
      if token <= t.time or t.used == 0 then return end
      if t.used > limit.capacity and timeAtMost(t, 0) > token then
        local turn = token - quotient(limit.capacity, t.period, t.extra - 1, t.extra)
        if t.kind == LEAKY or turn > t.time then return end
      end
      local left, fraction = quotient(token - t.time, t.extra, 0, t.period)
      local progress = t.part + (left >= permits and 0 or fraction)
      t.used, t.part = t.used - min(left, permits) - floor(progress / t.period), progress % t.period
      if t.used <= 0 then t.used, t.part = 0, 0 end
    end,

    freshAt = function(t)
      return t.used == 0 and 0 or timeAtMost(t, 0)
    end,
  }
end

-- Requests in flight. list: an entry for each node, as node, places and expiry. time: the last expiry.
-- A node says with each call how many places it holds, which renews its entry and mends whatever Redis has lost.
local function places(node, placeLifetime)
  local function hold(t, now, own)
    local kept, used, last = {}, own, 0
    for at = 1, #t.list, 24 do
      local holder, count, ends = unpackAt('<ddd', t.list, at)
      if holder ~= node and ends > now then
        kept[#kept + 1], used, last = t.list:sub(at, at + 23), used + count, max(last, ends)
      end
    end
    if own > 0 then
      kept[#kept + 1], last = pack('<ddd', node, own, now + placeLifetime), max(last, now + placeLifetime)
    end
    t.list, t.used, t.time, t.own = table.concat(kept), used, last, own
    return used
  end

  return {
    advance = function(t, now, _, heldBeforeBatch)
      t.now = now
      return hold(t, now, t.own or heldBeforeBatch)
    end,

    timeAtMost = function(t)
      return t.now + t.period
    end,

    take = function(t, permits)
      hold(t, t.now, t.own + permits)
      return t.now
    end,

    refund = function(t, permits)
      hold(t, t.now, max(0, t.own - permits))
    end,

    freshAt = function(t)
      return t.time
    end,
  }
end

local makers = { slidingLog, slidingWindow, window, bucket, bucket, window, places }

-- Adds permits that were used in an outage. The token is their time for a log, and the end of their window for a window.
local function takeInPast(t, permits, token, now, limit)
  if t.kind == LOG then
    local added = min(permits, BOUNDLESS - t.used)
    if added == 0 or token <= now - t.period then return end
    if t.used == 0 then t.time = token end
    if token >= t.time then return limit.rules.take(t, added, token, limit) end
    local at = #t.list + 1
    while at > 1 and unpackAt('<d', t.list, at - 16) > token do at = at - 16 end
    t.list, t.used = t.list:sub(1, at - 1) .. pack('<dd', token, added) .. t.list:sub(at), t.used + added
  elseif t.kind == TOKEN or t.kind == LEAKY or token == t.time then
    limit.rules.take(t, permits)
  elseif t.kind == WEIGHTED and token == t.time - t.period then
    t.part = min(t.part + permits, BOUNDLESS)
  end
end

-- Treats permits as taken now, after a clock that has stepped back has left them in the future.
local function recallFromFuture(t, now)
  if t.kind == LOG then
    while t.list ~= '' and unpackAt('<d', t.list, #t.list - 15) >= now do
      t.list, t.part = t.list:sub(1, -17), t.part + unpackAt('<d', t.list, #t.list - 7)
    end
    t.time, t.extra = now, now
  elseif t.kind == WEIGHTED or t.kind == WINDOW then
    t.time = now - now % t.period + t.period
  else
    t.time = now
  end
end
