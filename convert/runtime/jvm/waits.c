/* What the JVM's threads wait for. */
#include "convert/symbol/wait_rules.h"

static const char *const primitives[] = {
	"*.misc.Unsafe.park",
	"java.lang.Object.wait*",
	"java.lang.Thread.join",
	"java.lang.System$*.park*",
	"java.lang.ref.*ReferenceQueue.*",
	"java.util.concurrent.locks.*",
	"java.util.concurrent.*Queue[.$]*",
	"java.util.concurrent.*Deque.*",
	"java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue.*",
	"java.util.concurrent.ForkJoinPool.*anagedBlock",
	"java.util.concurrent.Semaphore.*",
	"java.util.concurrent.CountDownLatch.*",
	"java.util.concurrent.TimeUnit.*",
	"sun.nio.ch.*Select*",
	"sun.nio.ch.EPoll.*",
	"sun.nio.ch.EPollArrayWrapper.*",
	"sun.nio.ch.Net.poll*",
	"sun.nio.ch.NioSocketImpl.park",
	"org.apache.tomcat.util.threads.*Queue.*",
	"org.eclipse.jetty.util.BlockingArrayQueue.*",
	"io.netty.channel.nio.SelectedSelectionKeySetSelector.*",
	"io.netty.channel.epoll.Native.epoll*",
	NULL,
};

/* A thread stops for a collection where it polls for a safepoint, or where it allocates. Stubs have names
 * even if the JVM's library is stripped. */
static const char *const pauses[] = {"SafepointBlob*",
                                     "*afepoint*handler*",
                                     "Safepoint*::*",
                                     "*new_instance*",
                                     "*new_array*",
                                     "*new_*_array*",
                                     "*multianewarray*",
                                     "*new_multi_array*",
                                     "InterpreterRuntime::_new",
                                     "InterpreterRuntime::*newarray",
                                     "MemAllocator::*",
                                     "*CollectedHeap::*",
                                     "GCLocker::*",
                                     "GC_locker::*",
                                     "JVM_GC",
                                     "java.lang.Runtime.gc",
                                     NULL};

static const char *const idle[] = {
	/* Pools and timers. */
	"*.ThreadPoolExecutor.getTask",
	"java.util.concurrent.ForkJoinPool.awaitWork",
	"java.util.concurrent.ForkJoinPool.runWorker",
	"java.util.concurrent.DelayScheduler.loop",
	"java.util.TimerThread.mainLoop",
	"org.eclipse.jetty.util.thread.*",
	"org.jboss.threads.EnhancedQueueExecutor$*",
	"io.netty.util.concurrent.*.takeTask",
	"io.netty.util.HashedWheelTimer$Worker.*",
	"kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park",
	/* Event loops and acceptors. */
	"io.netty.channel.*EventLoop.*",
	"io.netty.channel.*IoHandler.*",
	"org.eclipse.jetty.io.ManagedSelector*.*elect",
	"org.xnio.nio.WorkerThread.run",
	"sun.nio.ch.NioSocketImpl.*ccept",
	"sun.nio.ch.ServerSocketChannelImpl.*ccept*",
	"java.net.PlainSocketImpl.socketAccept",
	"org.apache.catalina.core.StandardServer.await",
	/* The background threads of the JDK and of common libraries. */
	"java.lang.ref.Reference.*Pending*",
	"java.lang.ref.*.run",
	"java.lang.ProcessHandleImpl.waitForProcessExit0",
	"java.lang.UNIXProcess.waitForProcessExit",
	"java.lang.VirtualThread.takeVirtualThreadListToUnblock",
	"sun.nio.ch.*Poller.poll*",
	"sun.nio.fs.LinuxWatchService.poll",
	"jdk.*.run",
	"sun.*.run",
	"com.sun.*.run",
	"org.apache.catalina.*.run",
	"org.apache.juli.*.run",
	"org.apache.tomcat.util.net.*[$.]Poller.run",
	"org.apache.logging.*.run",
	"ch.qos.logback.*.run",
	"org.h2.mvstore.*BackgroundWriterThread.run",
	"com.mysql.*CleanupThread.run",
	NULL,
};

const struct wait_rules jvm_wait_rules = {
	.primitives = primitives,
	.kinds[WAIT_SLEEP] = TEXT_LIST("java.lang.Thread.sleep*"),
	.kinds[WAIT_GC] = pauses,
	.idle = idle,
	.queues = TEXT_LIST("java.util.concurrent.*Queue.take", "java.util.concurrent.*Queue.poll",
                            "java.util.concurrent.*Deque.take*"),
	.thread_bodies = TEXT_LIST("*.run", "java.lang.Thread.runWith", "*.lambda$*"),
	.modules = TEXT_LIST("libjvm.so", "libjli.so"),
	.pauses_by_bare_futex =
		true, /* from JDK 13 on; at any safepoint, which most often is the collector's */
};
