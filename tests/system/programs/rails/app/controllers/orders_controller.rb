class OrdersController < ActionController::Base
  AUDIT_TRAIL = []

  def index
    @orders = Order.limit(20)
    render :index # planted: render
  end

  def slow
    render plain: Order.first.checksum(300_000)
  end

  def query
    Order.allow_pauses
    count = Order.connection.select_value("SELECT count(*) + pause(0.05) FROM orders") # planted: query
    render plain: count
  end

  # Longer than Ruby's time slice, so that concurrent requests take the GVL from each other on this line.
  def contended
    deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.25
    Math.sqrt(2) until Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) > deadline # planted: contended
    render plain: "done"
  end

  def garbage
    labels = Array.new(20_000) { |number| "order #{number}" } # planted: garbage
    render plain: labels.size
  end

  def leak
    AUDIT_TRAIL << Array.new(200) { |number| "entry #{number}" } # planted: leak
    render plain: "noted"
  end

  def slower
    render plain: Order.first.checksum(900_000)
  end
end
