/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tool's test knows of the programs that it traces. A mapping is known by its size. */
#ifndef SELFTESTS_SCENES_H
#define SELFTESTS_SCENES_H

#include "lib/check.h"

#define ROUNDS		3

#define SIZE_READ	(101 * PAGE)
#define SIZE_WRITTEN	(102 * PAGE)
#define SIZE_FILE	(103 * PAGE)
#define SIZE_COPIED	(104 * PAGE)
#define SIZE_PEERS	(105 * PAGE)
#define SIZE_FRESH	(106 * PAGE)
#define SIZE_LOCKED	(107 * PAGE)
#define SIZE_LOWER	(108 * PAGE)
#define SIZE_UPPER	(109 * PAGE)
#define SIZE_REMAPPED	(110 * PAGE)
#define SIZE_INHERITED	(111 * PAGE)
#define SIZE_THREAD	(112 * PAGE)
#define SIZE_EVICTED	(113 * PAGE)
#define SIZE_COLLAPSED	(114 * PAGE)
#define SIZE_CONTENDED	PAGE
/* Mapped over each other */
#define SIZE_BRIEF	(3 * PAGE)
#define BRIEF_MAPPINGS	20

/* Quotes, markup, controls, a backslash, malformed UTF-8, a change of direction, and an accent */
#define ODD_NAME	"\"'<b>&amp;]]>\033[1m\n\\\xff\xc0\xaf\xe2\x80\xae\xc3\xa9"
#define ODD_TEXT	"\"'<b>&amp;]]>" ODD_TAIL
#define ODD_XML		"&#34;&#39;&#60;b&#62;&#38;amp;]]&#62;" ODD_TAIL
#define ODD_TAIL	"\\x1b[1m\\x0a\\x5c\\xff\\xc0\\xaf\\xe2\\x80\\xae\xc3\xa9"

#endif
