// The host may enqueue a long launch in pieces, so that no watchdog ends it. So a kernel takes GRID_PARAMETERS last, and
// finds its work by GROUP.
#ifndef COMMON_GRID_H
#define COMMON_GRID_H

#include "dialect/prelude.h"

#define GRID_PARAMETERS , uint first_group, uint all_groups
#define GROUP (first_group + group_id())

// Visits 0 to count - 1, however few groups there are.
#define FOR_EACH_ITEM(type, item, count, threads) \
    for (type item = (type)GROUP * (threads) + local_id(); item < (count); item += (type)all_groups * (threads))

#endif
