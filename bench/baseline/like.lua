local call = redis.call
local user, uuid, author, time = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local id = call('HGET', 'ids', uuid)
if not id then
  return redis.error_reply('NOPOST no such post')
end
if call('SADD', 'liked:' .. user, id) == 0 then
  return 0
end
call('HINCRBY', 'counts:' .. id, 'like', '1')
call('LPUSH', 'likers:' .. uuid, user)
call('ZADD', 'groups:' .. author, 'GT', time, uuid)
return 1
