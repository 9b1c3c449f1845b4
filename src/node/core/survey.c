#include "node/core/survey.h"

#include "node/core/searches.h"

/* 32 lookups meet more members than the peer table holds, or than a job can use. */
enum { MOST_BITS = 5, AT_ONCE = 4 };

struct pg_survey {
    struct pg_id base;
    unsigned bits; /* the id space is cut into 2^bits regions */
    unsigned begun, ended;
    PG_VEC(uint64_t) askers;
};

struct pg_survey *pg_survey_new(void)
{
    return pg_alloc(1, sizeof(struct pg_survey));
}

void pg_survey_free(struct pg_survey *survey)
{
    free(survey->askers.items);
    free(survey);
}

static void searched(struct pg_node *node, const struct pg_search *search);

static void search_next_region(struct pg_node *node)
{
    struct pg_survey *survey = node->survey;
    if (survey->begun == 1U << survey->bits)
        return;
    struct pg_id target = survey->base;
    for (unsigned bit = 0; bit < survey->bits; bit++)
        if (survey->begun >> bit & 1)
            pg_flip_bit(&target, bit);
    survey->begun++;
    pg_search_begin(node, &target,
                    (struct pg_search_for){.clients = true, .acquaint = true, .done = searched});
}

static void searched(struct pg_node *node, const struct pg_search *search)
{
    (void)search;
    struct pg_survey *survey = node->survey;
    search_next_region(node);
    if (++survey->ended < survey->begun)
        return;
    PG_EACH (number, survey->askers)
        pg_act(node, (struct pg_action){.kind = PG_ACTION_SURVEYED, .number = *number});
    survey->askers.count = 0;
}

/* A region is sized to hold well under the twenty that one lookup meets. */
void pg_survey_begin(struct pg_node *node)
{
    struct pg_survey *survey = node->survey;
    if (survey->ended < survey->begun)
        return;
    const bool small = pg_table_size(&node->table) < PG_DHT_K;
    survey->bits = small ? 0 : PG_MIN(pg_table_depth(&node->table) + 2, MOST_BITS);
    survey->base = pg_random_id(&node->rng);
    survey->begun = survey->ended = 0;
    for (int i = 0; i < AT_ONCE; i++)
        search_next_region(node);
}

void pg_survey_ask(struct pg_node *node, const struct pg_event *event)
{
    PG_PUSH(node->survey->askers, event->number);
    pg_survey_begin(node);
}
