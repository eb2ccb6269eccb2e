require "sidekiq"
require "sidekiq/api"

# Debian's redis gem warns of calls that Debian's Sidekiq makes.
Redis.silence_deprecations = true
Redis.sadd_returns_boolean = true

class Count
  include Sidekiq::Worker
  def perform = Sidekiq.redis { |redis| redis.incr("runs") }
end

class Flaky
  include Sidekiq::Worker
  sidekiq_retry_in { 3600 }
  def perform
    raise "not yet" if Sidekiq.redis { |redis| redis.incr("attempts") } == 1
  end
end

class Broken
  include Sidekiq::Worker
  sidekiq_options retry: 0
  def perform = raise("broken")
end

return if Sidekiq.server?

def get(key) = Sidekiq.redis { |redis| redis.get(key) }.to_i

def wait_until
  deadline = Time.now + 60
  until yield
    raise "the worker did not get there" if Time.now > deadline
    sleep 0.01
  end
end

Array.new(8) { Thread.new { 10.times { Count.perform_async } } }.each(&:join)
Flaky.perform_async
Broken.perform_async
Count.perform_in(3600)
queue, scheduled, retries, dead = Sidekiq::Queue.new, Sidekiq::ScheduledSet.new, Sidekiq::RetrySet.new, Sidekiq::DeadSet.new
puts "waiting: #{queue.size} #{scheduled.size}"

worker = spawn("sidekiq", "--require", File.expand_path(__FILE__), "--concurrency", "8", out: File::NULL)
begin
  wait_until { retries.size == 1 && dead.size == 1 && Sidekiq::ProcessSet.new.size == 1 }
  # The worker's own poll would take 10 s or more to start, so run what it runs, with these jobs due.
  require "sidekiq/scheduled"
  [*scheduled, *retries].each { |job| job.reschedule(Time.now - 1) }
  Sidekiq::Scheduled::Enq.new.enqueue_jobs
  wait_until { get("runs") >= 81 && get("attempts") >= 2 }
ensure
  Process.kill("TERM", worker)
  Process.wait(worker)
end
puts "runs: #{get("runs")}"
puts "retried: #{get("attempts")}"
puts "dead: #{dead.first["error_message"]}"
stats = Sidekiq::Stats.new
puts "left: #{stats.enqueued} #{stats.scheduled_size} #{stats.retry_size}"
