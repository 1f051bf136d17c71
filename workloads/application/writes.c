#include "workloads/application/writes.h"

#include "core/command/table.h"
#include "workloads/application/sequels.h"

/* Commands that follow each other with no more than a round trip between. */
#define STRAIGHT_AFTER_NS (100 * NS_PER_MS)
/* MONITOR's time for a command is not quite the one that its TTL counts from. */
#define DEADLINE_DOUBT_NS (5 * NS_PER_MS)

struct key_state {
    int64_t deadline_ns;
    int64_t absent_since_ns; /* the first read that has missed since the last write; or -1 */
    int64_t stampede_until_ns;
    uint32_t last_use; /* these four are places plus 1 */
    uint32_t last_read, unclaimed_read, stampede_read;
    uint32_t write, unread_write;
    uint32_t marks; /* MET_ */
};

struct pass {
    struct application *app;
    struct writes writes; /* `next` also links a read to the unclaimed one before it */
    struct key_state *states;
    uint32_t last_flush[MAX_DATABASES];
};

static void start_states(struct pass *pass)
{
    const struct application *app = pass->app;
    for (uint32_t i = 0; i < app->named_keys; i++) {
        const bool is_saved = app->keys.at[i].flags & KEY_AT_START;
        const bool has_lapsed = is_saved && app->saved_deadlines_ns[i] < 0;
        const uint32_t known = app->has_fresh_snapshot ? (is_saved ? MET_PRESENT : MET_ABSENT)
                               : is_saved && !has_lapsed && app->has_earlier_snapshot ? MET_PRESENT
                                                                                      : 0;
        pass->states[i] = (struct key_state){
            .deadline_ns = known == MET_PRESENT ? app->saved_deadlines_ns[i] : NEVER_NS,
            .absent_since_ns = -1,
            .marks = known | MET_UNWRITTEN};
    }
}

static void become_absent(struct key_state *state)
{
    state->marks = MET_ABSENT;
    state->deadline_ns = NEVER_NS;
}

/* The mirror of claim_read. Any difference between the two would look like fills, given enough
 * writes that have nothing to do with reads. */
static void claim_write(struct pass *pass, struct key_state *state, int64_t now_ns)
{
    if (!state->unread_write)
        return;
    struct write *write = &pass->writes.list.at[state->unread_write];
    write->until_read_ns = now_ns - pass->app->requests.at[write->value_at].time_ns;
    state->unread_write = write->unread_write;
}

static void take_read(struct pass *pass, uint32_t at, struct key_state *state)
{
    struct captured *read = &pass->app->requests.at[at];
    if (state->marks & MET_ABSENT && state->absent_since_ns < 0)
        state->absent_since_ns = read->time_ns;
    struct captured *last = &pass->app->requests.at[state->last_read - !!state->last_read];
    if (state->last_read && state->last_read == state->unclaimed_read &&
        read->time_ns - last->time_ns <= STRAIGHT_AFTER_NS &&
        verb_of(pass->app, read->shape) != verb_of(pass->app, last->shape)) {
        last->marks |= HAS_SEQUEL;
        read->marks |= IS_SEQUEL;
    } else {
        pass->writes.next[at] = state->unclaimed_read;
        state->unclaimed_read = at + 1;
        claim_write(pass, state, read->time_ns);
    }
    state->last_read = at + 1;
}

static bool continues_write(const struct application *app, const struct write *write,
                            const struct captured *request, const struct key_state *state)
{
    const struct captured *last = &app->requests.at[write->last];
    const struct shape *before = &app->shapes.at[last->shape],
                       *now = &app->shapes.at[request->shape];
    if (request->time_ns - last->time_ns > STRAIGHT_AFTER_NS || write->has_ttl)
        return false;
    if (!write->has_value)
        return (now->role == ROLE_STORE || now->role == ROLE_ADD) &&
               state->last_read <= write->last;
    return now->role == ROLE_EXPIRE ||
           (now->role == ROLE_ADD && before->role == ROLE_ADD && request_has_argv(&now->request) &&
            request_has_argv(&before->request) &&
            now->request.argv->command == before->request.argv->command);
}

static bool has_missed(const struct pass *pass, uint32_t read)
{
    return read && pass->app->requests.at[read - 1].marks & MET_ABSENT;
}

static void claim_read(struct pass *pass, struct write *write, struct key_state *state)
{
    const struct captured *requests = pass->app->requests.at;
    const int64_t now_ns = requests[write->value_at].time_ns;
    const bool ends_absence = state->absent_since_ns >= 0;
    write->is_straggler = !ends_absence && now_ns <= state->stampede_until_ns &&
                          has_missed(pass, state->stampede_read);
    uint32_t *unclaimed = write->is_straggler ? &state->stampede_read : &state->unclaimed_read;
    if (!(write->read = *unclaimed))
        return;
    const uint32_t earlier = *unclaimed = pass->writes.next[write->read - 1];
    write->since_read_ns = now_ns - requests[write->read - 1].time_ns;
    if (ends_absence && has_missed(pass, earlier)) {
        const int64_t wait_ns = least_of(now_ns - state->absent_since_ns, LONGEST_DELAY_NS);
        state->stampede_until_ns = state->absent_since_ns + STAMPEDE_WAITS * wait_ns;
        state->stampede_read = earlier;
        state->unclaimed_read = 0;
    }
    /* Among many reads of a hot key, the last is seldom the one that set the write off. */
    if (ends_absence && now_ns - state->absent_since_ns < LONGEST_DELAY_NS)
        write->delay_ns = now_ns - state->absent_since_ns;
    else if (!earlier || now_ns - requests[earlier - 1].time_ns > LONGEST_DELAY_NS)
        write->delay_ns = write->since_read_ns;
}

static void take_write(struct pass *pass, uint32_t at, struct key_state *state, bool sets_ttl)
{
    struct application *app = pass->app;
    struct captured *request = &app->requests.at[at];
    const enum role role = app->shapes.at[request->shape].role;
    struct write *write = &pass->writes.list.at[state->write];
    if (state->write && continues_write(app, write, request, state)) {
        pass->writes.next[write->last] = at;
        write->last = at;
    } else if (role == ROLE_EXPIRE) {
        if (state->last_read &&
            request->time_ns - app->requests.at[state->last_read - 1].time_ns <= STRAIGHT_AFTER_NS)
            request->marks |= IS_REFRESH;
        return;
    } else {
        state->write = pass->writes.list.count;
        *(write = LIST_ADD(&app->allocator, pass->writes.list)) = (struct write){
            at, at, .since_read_ns = NEVER_NS, .until_read_ns = NEVER_NS, .delay_ns = -1};
    }
    write->has_ttl |= sets_ttl;
    if (!write->has_value && role != ROLE_DELETE) {
        write->has_value = true;
        write->value_at = at;
        write->unread_write = state->unread_write;
        state->unread_write = state->write;
        claim_read(pass, write, state);
    }
    state->absent_since_ns = -1;
}

static void follow_key(struct key_state *state, const struct shape *shape, int64_t now_ns)
{
    const enum role role = shape->role;
    const int64_t deadline_ns = shape->outline_flags & REQUEST_TTL
                                    ? now_ns + request_outline(&shape->request).ttl_ms * NS_PER_MS
                                    : NEVER_NS;
    const unsigned conditions = REQUEST_IF_ABSENT | REQUEST_IF_PRESENT | REQUEST_IF_LATER |
                                REQUEST_IF_SOONER | REQUEST_KEEP_TTL;
    const bool is_absent = state->marks & MET_ABSENT;
    const bool sets_deadline =
        role == ROLE_STORE || role == ROLE_EXPIRE || shape->outline_op == OP_GETEX;
    if (role == ROLE_DELETE) {
        become_absent(state);
    } else if (role == ROLE_CHANGE || (sets_deadline && shape->outline_flags & conditions &&
                                       !(is_absent && shape->outline_flags & REQUEST_IF_ABSENT))) {
        state->marks = 0;
        state->deadline_ns = NEVER_NS;
    } else if (role == ROLE_STORE || role == ROLE_ADD) {
        state->marks = MET_PRESENT;
        state->deadline_ns = role == ROLE_STORE ? deadline_ns : state->deadline_ns;
    } else if (sets_deadline && !is_absent) {
        state->deadline_ns = deadline_ns;
    }
}

static void take(struct pass *pass, uint32_t at)
{
    struct captured *request = &pass->app->requests.at[at];
    const struct shape *shape = &pass->app->shapes.at[request->shape];
    for (size_t db = 0; shape->request.op == OP_FLUSHALL && db < MAX_DATABASES; db++)
        pass->last_flush[db] = at + 1;
    if (shape->request.op == OP_FLUSHDB)
        pass->last_flush[shape->request.db] = at + 1;
    if (shape->role == ROLE_NONE)
        return;
    struct key_state *state = &pass->states[request->key];
    if (state->last_use < pass->last_flush[shape->request.db] ||
        request->time_ns - DEADLINE_DOUBT_NS > state->deadline_ns)
        become_absent(state);
    state->last_use = at + 1;
    const bool is_in_doubt = request->time_ns + DEADLINE_DOUBT_NS > state->deadline_ns;
    request->marks = is_in_doubt ? 0 : state->marks;
    if (shape->role == ROLE_READ)
        take_read(pass, at, state);
    else if (shape->role != ROLE_CHANGE)
        take_write(pass, at, state, shape->outline_flags & REQUEST_TTL);
    follow_key(state, shape, request->time_ns);
}

struct writes writes_gather(struct application *app)
{
    enum { AHEAD = 16 };
    struct pass pass = {.app = app,
                        .writes.next =
                            allocate(&app->allocator, app->requests.count, sizeof(uint32_t)),
                        .states = allocate(&app->allocator, app->named_keys, sizeof *pass.states)};
    LIST_ADD(&app->allocator, pass.writes.list)->has_value = false;
    start_states(&pass);
    for (uint32_t at = 0; at < app->requests.count; at++) {
        if (at + AHEAD < app->requests.count) {
            const struct request *nearer =
                &app->shapes.at[app->requests.at[at + AHEAD / 2].shape].request;
            prefetch(pick_address(nearer->op == OP_COMMAND, nearer->argv, nearer));
            prefetch(&pass.states[app->requests.at[at + AHEAD].key]);
        }
        fetch_coming(app, at);
        take(&pass, at);
    }
    release(&app->allocator, pass.states);
    return pass.writes;
}
