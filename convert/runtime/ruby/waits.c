/* What Ruby's threads wait for. Its system calls tell little, since any wait may be in a futex or in poll.
 * That a thread waits for the GVL is in no frame: the agent tells. */
#include "convert/symbol/wait_rules.h"

static const char *const locks[] = {"*Mutex#*",   "Monitor#*",   "*ConditionVariable#wait*",
                                    "*Queue#pop", "*Queue#push", "*Queue#shift",
                                    "*Queue#deq", "Thread#join", "Thread#value",
                                    NULL};

static const char *const idle[] = {
	"*Puma::ThreadPool#spawn_thread",
	"*Puma::ThreadPool::Automaton#start!",
	"*Puma::Server#handle_servers",
	"*Puma::Reactor#select_loop",
	"*Puma::Single#run",
	"*Puma::Cluster#run",
	"*Puma::Cluster::Worker#run",
	"*Unicorn::HttpServer#master_sleep",
	"*Unicorn::HttpServer#worker_loop",
	"*WEBrick::GenericServer#start",
	"*ConnectionPool::Reaper*spawn_thread",
	"*Concurrent::RubyThreadPoolExecutor::Worker#create_worker",
	"*Timeout*.create_timeout_thread",
	NULL,
};

const struct wait_rules ruby_wait_rules = {
	.primitives = TEXT_LIST("IO.select", "IO#wait*", "IO#read", "IO#gets", "NIO::Selector#select"),
	.kinds[WAIT_SLEEP] = TEXT_LIST("Kernel[#.]sleep"),
	.kinds[WAIT_LOCK] = locks,
	.idle = idle,
	.queues = TEXT_LIST("*Queue#pop", "*Queue#shift", "*Queue#deq"),
	.thread_bodies = TEXT_LIST("block in *", "block (* levels) in *", "Kernel[#.]loop"),
	.modules = TEXT_LIST("ruby", "ruby[0-9]*", "libruby*"),
};
