/* jitagent.so where the hook cannot work, since it reads x86-64's registers, instructions and thread-local
 * storage. A program that requires it runs on as it would without. */
#include "agent/core/log.h"
#include "agent/ruby/agent.h"

void Init_jitagent(void)
{
	agent_log("the Ruby hook is for x86-64 only, so nothing is recorded");
}
