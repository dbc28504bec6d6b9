#include "convert/record/agents/notes.h"

#include "common/base/text.h"

struct note {
	int32_t pid;
	char *program;
	size_t others;
};

void notes_take(struct notes *notes, struct control_message *message, int32_t sender, const char *password)
{
	char *text = message->text;
	const char *given = strsep(&text, "\n"), *program = strsep(&text, "\n");
	if (!text || !*text || !text_equal(given, password))
		return;
	uint32_t id = intern_string(&notes->texts, text);
	if (id <= notes->by_text.count)
		notes->by_text.items[id - 1].others++;
	else
		vector_push(&notes->by_text,
		            (struct note){(int32_t)message->number ?: sender, xstrdup(program)});
}

void notes_finish(struct notes *notes, struct warnings *warnings)
{
	uint32_t id = 0;
	vector_each (note, &notes->by_text) {
		AUTO_FREE char *others = note->others ? xformat(" and %zu more", note->others) : xstrdup("");
		warnings_add(warnings, "process %d (%s)%s: %s", note->pid, note->program, others,
		             intern_text(&notes->texts, ++id));
		free(note->program);
	}
	vector_free(&notes->by_text);
	intern_free(&notes->texts);
	*notes = (struct notes){0};
}
