-- Follows (SADD) or unfollows (SREM). An inbox stays the newest part of its
-- timeline with no gaps, and is shorter than a page only if that is all there is.
local call = redis.call
local change, user, feed = ARGV[1], ARGV[2], ARGV[3]
local following, inbox = change == 'SADD', 'inbox:' .. user
if call(change, 'following:' .. user, feed) == 0 then
  return 0
end
call(change, 'followers:' .. feed, user)

local celebrity = call('HGET', 'celebrities', feed)
if celebrity then
  call('SETBIT', 'stars:' .. user, celebrity, following and 1 or 0)
  return 1
end

local length = call('LLEN', inbox)

-- A binary search costs less than bringing the whole list into Lua.
local function insert(id)
  local low, high, below = 0, length, nil
  while low < high do
    local middle = math.floor((low + high) / 2)
    local entry = call('LINDEX', inbox, middle)
    if tonumber(entry) > tonumber(id) then
      low = middle + 1
    else
      high, below = middle, entry
    end
  end
  length = call('LINSERT', inbox, 'BEFORE', below, id)
end

local function rebuild()
  local ids = {}
  for _, source in ipairs(call('SMEMBERS', 'following:' .. user)) do
    if call('HEXISTS', 'celebrities', source) == 0 then
      for _, id in ipairs(call('LRANGE', 'posts:' .. source, 0, CAP - 1)) do
        ids[#ids + 1] = tonumber(id)
      end
    end
  end
  table.sort(ids, function(a, b) return a > b end)
  call('DEL', inbox)
  if #ids > 0 then
    call('RPUSH', inbox, unpack(ids, 1, math.min(#ids, CAP)))
  end
end

if length >= PAGE then
  local oldest = tonumber(call('LINDEX', inbox, -1))
  for _, id in ipairs(call('LRANGE', 'posts:' .. feed, 0, -1)) do
    if tonumber(id) < oldest then
      break
    elseif following then
      insert(id)
    else
      length = length - call('LREM', inbox, 1, id)
    end
  end
end
if length < PAGE then
  rebuild()
end
return 1
