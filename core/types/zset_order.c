/* The server keeps a sorted set in order with a listpack or a skip list. Neither is built here:
 * zset.c charges for them, and one structure gives the order for both.
 *
 * It is a B-tree whose branches count the members below them, so that a rank is found as quickly
 * as a score. A small set is a single leaf, which is just a sorted array. Nodes are not merged: one
 * shrinks with its contents and goes with the last of them. */
#include "core/types/zset_order.h"

#include "core/base/hints.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A node's capacity is one less than a power of two, which leaves room for its header. */
enum { LEAST_SLOTS = 3, MOST_SLOTS = 63, INTEGER_TEXT_BYTES = 21 };

struct slot {
    double score; /* these two are of the first member at or below the slot */
    struct scored_member *member;
    struct order_node *child; /* NULL in a leaf */
    uint32_t members;
};

struct order_node {
    uint32_t members;
    uint16_t count, capacity;
    bool is_branch;
    struct slot slots[];
};

struct scored_member *scored_member_create(struct allocator *allocator, const struct arg *name,
                                           double score)
{
    char digits[INTEGER_TEXT_BYTES];
    const char *text = name->bytes;
    size_t text_bytes = !text ? 0 : name->length < UINT8_MAX ? name->length : UINT8_MAX;
    if (!text && name->is_integer) {
        text_bytes = (size_t)snprintf(digits, sizeof digits, "%" PRId64, name->number);
        text = digits;
    }
    struct scored_member *member = allocate_small(allocator, sizeof *member + text_bytes + 1);
    *member = (struct scored_member){.score = score,
                                     .digest = name->digest,
                                     .length = name->length,
                                     .text_bytes = (uint8_t)text_bytes,
                                     .is_integer = name->is_integer};
    if (text)
        memcpy(member->text, text, text_bytes);
    return member;
}

void scored_member_destroy(struct allocator *allocator, struct scored_member *member)
{
    release_small(allocator, member, sizeof *member + member->text_bytes + 1);
}

static int compare_text(const struct scored_member *member, const char *text, size_t text_bytes)
{
    const size_t own_bytes = member->text_bytes;
    const int sign = memcmp(member->text, text, own_bytes < text_bytes ? own_bytes : text_bytes);
    return sign ? sign : (own_bytes > text_bytes) - (own_bytes < text_bytes);
}

/* Where the known text does not tell two members apart, their digests do. */
static bool is_at_or_before(const struct slot *slot, const struct scored_member *member)
{
    if (slot->score != member->score)
        return slot->score < member->score;
    const struct scored_member *other = slot->member;
    const int sign = other == member ? -1 : compare_text(other, member->text, member->text_bytes);
    return sign                              ? sign < 0
           : other->digest != member->digest ? other->digest < member->digest
                                             : other->length < member->length;
}

static uint32_t slots_up_to(const struct order_node *node, const struct scored_member *member)
{
    uint32_t low = 0, high = node->count;
    if (is_at_or_before(&node->slots[high - 1], member)) /* as when the scores are times */
        return high;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        /* Equal scores are told apart by their members' text, and either half may come next. */
        prefetch(node->slots[(low + middle) / 2].member);
        prefetch(node->slots[(middle + high) / 2].member);
        if (is_at_or_before(&node->slots[middle], member))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For a member that is at or below the node. A leaf has it, and so needs no comparison of texts. */
static uint32_t slot_with(const struct order_node *node, const struct scored_member *member)
{
    if (node->is_branch && node->slots[0].member != member)
        return slots_up_to(node, member) - 1;
    uint32_t at = 0;
    while (node->slots[at].member != member)
        at++;
    return at;
}

static size_t node_bytes(size_t capacity)
{
    return sizeof(struct order_node) + capacity * sizeof(struct slot);
}

static struct order_node *create_node(struct allocator *allocator, uint16_t capacity,
                                      bool is_branch)
{
    struct order_node *node = allocate_small(allocator, node_bytes(capacity));
    node->capacity = capacity;
    node->is_branch = is_branch;
    return node;
}

static struct order_node *resize_node(struct allocator *allocator, struct order_node *node,
                                      uint32_t capacity)
{
    node = resize_small(allocator, node, node_bytes(node->capacity), node_bytes(capacity));
    node->capacity = (uint16_t)capacity;
    return node;
}

static struct slot slot_for(struct order_node *child)
{
    return (struct slot){child->slots[0].score, child->slots[0].member, child, child->members};
}

static struct order_node *put_slot(struct allocator *allocator, struct order_node *node,
                                   uint32_t at, struct slot slot)
{
    if (node->count == node->capacity)
        node = resize_node(allocator, node, 2 * (uint32_t)node->capacity + 1);
    memmove(&node->slots[at + 1], &node->slots[at], (node->count++ - at) * sizeof slot);
    node->slots[at] = slot;
    return node;
}

/* Fills a parent's two slots with the halves. The lower gives up its spare room, which it would
 * never use where scores only rise. */
static void split(struct allocator *allocator, struct order_node *node, struct slot halves[2])
{
    struct order_node *upper = create_node(allocator, MOST_SLOTS, node->is_branch);
    node->count = MOST_SLOTS / 2;
    upper->count = MOST_SLOTS - node->count;
    for (uint32_t at = 0; at < upper->count; at++) {
        upper->slots[at] = node->slots[node->count + at];
        upper->members += upper->slots[at].members;
    }
    node->members -= upper->members;
    halves[0] = slot_for(resize_node(allocator, node, node->count));
    halves[1] = slot_for(upper);
}

/* Returns the node, which may have moved. Its parent splits it if it is now full. */
static struct order_node *insert_below(struct allocator *allocator, struct order_node *node,
                                       struct scored_member *member)
{
    uint32_t at = node->members++ ? slots_up_to(node, member) : 0;
    if (!node->is_branch)
        return put_slot(allocator, node, at, (struct slot){member->score, member, NULL, 1});
    at -= at > 0;
    struct order_node *child = insert_below(allocator, node->slots[at].child, member);
    node->slots[at] = slot_for(child);
    if (child->count == MOST_SLOTS) {
        node = put_slot(allocator, node, at + 1, (struct slot){0});
        split(allocator, child, &node->slots[at]);
    }
    return node;
}

void order_insert(struct score_order *order, struct allocator *allocator,
                  struct scored_member *member)
{
    struct order_node *root = insert_below(
        allocator, order->root ? order->root : create_node(allocator, LEAST_SLOTS, false), member);
    *order = (struct score_order){.root = root};
    if (root->count < MOST_SLOTS)
        return;
    order->root = create_node(allocator, LEAST_SLOTS, true);
    order->root->members = root->members;
    order->root->count = 2;
    split(allocator, root, order->root->slots);
}

/* Returns the node, which may have moved, or NULL if that was its last member. */
static struct order_node *remove_below(struct allocator *allocator, struct order_node *node,
                                       const struct scored_member *member)
{
    const uint32_t at = slot_with(node, member);
    struct slot *slot = &node->slots[at];
    struct order_node *child =
        node->is_branch ? remove_below(allocator, slot->child, member) : NULL;
    if (child)
        *slot = slot_for(child);
    else
        memmove(slot, slot + 1, (--node->count - at) * sizeof *slot);
    if (--node->members)
        return node->count < node->capacity / 4 ? resize_node(allocator, node, node->capacity / 2U)
                                                : node;
    release_small(allocator, node, node_bytes(node->capacity));
    return NULL;
}

void order_remove(struct score_order *order, struct allocator *allocator,
                  const struct scored_member *member)
{
    struct order_node *root = remove_below(allocator, order->root, member);
    while (root && root->is_branch && root->count == 1) {
        struct order_node *child = root->slots[0].child;
        release_small(allocator, root, node_bytes(root->capacity));
        root = child;
    }
    *order = (struct score_order){.root = root};
}

static void destroy_node(struct allocator *allocator, struct order_node *node)
{
    for (uint32_t at = 0; at < node->count; at++)
        if (node->is_branch)
            destroy_node(allocator, node->slots[at].child);
        else
            scored_member_destroy(allocator, node->slots[at].member);
    release_small(allocator, node, node_bytes(node->capacity));
}

void order_destroy(struct score_order *order, struct allocator *allocator)
{
    if (order->root)
        destroy_node(allocator, order->root);
    *order = (struct score_order){0};
}

struct scored_member *order_at(struct score_order *order, uint32_t rank)
{
    if (!order->recent_leaf || rank - order->recent_rank >= order->recent_leaf->count) {
        const struct order_node *node = order->root;
        for (order->recent_rank = 0; node->is_branch;) {
            const struct slot *slot = node->slots;
            while (rank - order->recent_rank >= slot->members)
                order->recent_rank += slot++->members;
            node = slot->child;
        }
        order->recent_leaf = node;
    }
    return order->recent_leaf->slots[rank - order->recent_rank].member;
}

static bool is_score_before(double score, const struct order_cut *cut)
{
    return cut->is_after ? score <= cut->score : score < cut->score;
}

bool order_is_before(const struct scored_member *member, const struct order_cut *cut)
{
    return cut->text ? compare_text(member, cut->text, cut->text_bytes) < cut->is_after
                     : is_score_before(member->score, cut);
}

uint32_t order_count_before(const struct score_order *order, const struct order_cut *cut)
{
    uint32_t count = 0;
    for (const struct order_node *node = order->root; node;) {
        const struct slot *slot = node->slots;
        for (; slot < node->slots + node->count &&
               (cut->text ? order_is_before(slot->member, cut) : is_score_before(slot->score, cut));
             slot++)
            count += slot->members;
        if (!node->is_branch || slot == node->slots)
            break;
        count -= slot[-1].members;
        node = slot[-1].child;
    }
    return count;
}
