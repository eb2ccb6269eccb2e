-- Replies with the object, size, latest three actors and time of each group, in one flat array.
local call = redis.call
local groups, reply = call('ZREVRANGE', 'groups:' .. ARGV[1], '0', '19', 'WITHSCORES'), {}
for i = 1, #groups, 2 do
  local likers, at = 'likers:' .. groups[i], 2 * i - 1
  local actors = call('LRANGE', likers, '0', '2')
  reply[at] = groups[i]
  reply[at + 1] = #actors < 3 and #actors or call('LLEN', likers)
  reply[at + 2] = actors
  reply[at + 3] = groups[i + 1]
end
return reply
