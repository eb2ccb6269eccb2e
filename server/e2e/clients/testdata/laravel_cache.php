<?php

require 'Illuminate/Cache/autoload.php';
require 'Illuminate/Redis/autoload.php';

use Illuminate\Cache\{RateLimiter, RedisStore, Repository};
use Illuminate\Redis\RedisManager;

function connect()
{
    global $redis, $cache, $limiter;
    $redis = new RedisManager(null, 'phpredis', ['default' => ['url' => getenv('REDIS_URL')]]);
    $cache = new Repository(new RedisStore($redis, 'app'));
    $limiter = new RateLimiter($cache);
}

// Has 8 processes, each with its own connection, do 10 rounds of work at the same time.
function together($work)
{
    for ($caller = 0; $caller < 8; $caller++) {
        if (pcntl_fork() === 0) {
            connect();
            for ($round = 0; $round < 10; $round++) {
                $work();
            }
            exit;
        }
    }
    while (pcntl_wait($status) > 0) {
        $status === 0 or throw new RuntimeException('a caller failed');
    }
}

function show($label, ...$values)
{
    echo $label, ': ', json_encode($values), "\n";
}

function countWithoutAtomics($key)
{
    global $cache;
    $cache->forever($key, $cache->get($key, 0) + 1);
}

connect();
$cache->remember('user', 3600, fn () => ['name' => 'Ann']);
$cache->putMany(['a' => 1, 'b' => [2]], 3600);
show('get', $cache->get('user'), $cache->add('user', 'other', 3600), $cache->add('new', 1, 3600), $cache->many(['a', 'b']));

$cache->tags('people')->put('name', 'Ann', 3600);
$cache->tags('places')->forever('name', 'kept');
$before = $cache->tags('people')->get('name');
$cache->tags('people')->flush();
show('tags', $before, $cache->tags('people')->get('name'), $cache->tags('places')->get('name'));

together(function () use (&$cache) {
    $cache->increment('visits');
    $cache->lock('lock', 3600)->betweenBlockedAttemptsSleepFor(1)->block(60, fn () => countWithoutAtomics('locked'));
});
show('increment', $cache->get('visits'));
show('locked', $cache->get('locked'));
[$holder, $other] = [$cache->lock('lock', 3600), $cache->lock('lock', 3600)];
show('lock', $holder->get(), $other->get(), $other->release(), $holder->release(), $other->get());

// RateLimiter checks and then counts, so even on Redis only callers that take turns get an exact limit.
// Its first hit must come alone too: a caller that counts 1 on a key that another has added sets it back to 1.
$first = $limiter->hit('ann', 3600);
together(function () use (&$limiter) {
    $limiter->hit('ann', 3600);
});
$allowed = array_filter(range(1, 100), fn () => $limiter->attempt('bob', 5, fn () => true, 3600));
show('limiter', (int) $limiter->attempts('ann') - $first, $limiter->tooManyAttempts('ann', 5), count($allowed));

together(function () use (&$redis, &$cache) {
    $redis->throttle('throttle')->allow(5)->every(3600)->block(0)->then(fn () => $cache->increment('throttled'), fn () => null);
});
show('throttle', $cache->get('throttled'));

together(function () use (&$redis) {
    $enter = fn () => $redis->funnel('funnel')->limit(1)->block(0)->then(fn () => countWithoutAtomics('funneled'), fn () => false);
    while ($enter() === false) {
        usleep(1000);
    }
});
show('funnel', $cache->get('funneled'));

$cache->flush();
show('flush', $cache->get('user'));
