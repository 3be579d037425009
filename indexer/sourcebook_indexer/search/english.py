"""What the ranking knows about English as programmers write it. No project's own words belong here."""

from collections import defaultdict
from functools import cache

from sourcebook_indexer.search.analysis import english_stems

STOP_WORDS = frozenset(
    """
    a about also am an and any are as at be because been being but by ca can could did do does doing for from
    had has have having he her here him his how i if in into is it its just me my no not of on or our she
    should so some such than that the their them then there these they this those to too us very was we were
    what when where which while who why will with wo would you your
    """.split()  # noqa: SIM905
)
"""Left out of all but the shortest queries. `ca` and `wo` are what remains of `can't` and `won't`."""

EVERYDAY_WORDS = frozenset(
    """
    able actually again all allow almost already although always another anyone anything anyway anywhere
    around away back bad best better both bug come correctly currently each easily easy either else enough
    even ever every everything feature get getting give go goes going good got help however instead issue
    itself keep know let like look lot make many maybe might more most much must need never nothing now often
    once one only other out over own please possible problem properly proposal provide put question quite
    rather really right same see seem several simply since someone something sometimes somehow soon still such
    support sure take tell thing think though through try two unable until up use used using via want way well
    whatever whenever whether within without work wrong yet
    """.split()  # noqa: SIM905
)
"""Common in questions and often missing from a manual. None is taken for a typo."""

SYNONYMS = """
delete remove erase drop discard purge uninstall, clear clean purge wipe reset flush prune,
create make generate new, add append insert, run execute launch invoke start,
stop halt abort terminate quit exit kill cancel, pause suspend, resume continue,
change modify edit alter update override customize, upgrade update bump,
revert rollback undo restore downgrade, show display print list view output see,
hide suppress silence quiet mute, disable off deactivate prevent, enable activate, skip ignore exclude omit,
find search locate lookup discover detect, get fetch retrieve obtain load, download fetch pull,
upload publish push release, deploy host ship, save store persist write keep, keep preserve retain,
send submit post, check verify validate assert ensure, compare diff equal, choose select pick filter,
pin lock freeze, share reuse common, split separate divide, merge combine join, convert transform translate,
replace substitute swap override, mock fake stub patch, retry rerun repeat again, refresh reload refetch,
wait delay sleep, limit restrict cap maximum, throttle rate, loop iterate each, sort order,
import load include, migrate migration switch port convert, fail failure error crash break broken exception,
raise throw, catch handle, fix solve resolve troubleshoot, problem issue trouble bug,
debug troubleshoot diagnose, hang stall stuck freeze, slow performance speed fast, big large huge,
old legacy outdated stale deprecated, latest newest recent, previous last earlier prior,
several multiple many, automatic automatically auto, manual manually, temporary temp tmp,
parallel concurrent simultaneous, duplicate twice, missing absent, optional extra, private internal,
folder directory dir, subfolder subdirectory, path location,
setting option configuration config configure preference, flag option switch, argument parameter arg param,
variable var, environment env, function method func, callback handler hook listener,
library package module lib, dependency requirement dep, plugin extension addon, repository repo,
application app program, documentation docs, command cli, terminal console shell, log logging,
password credential secret token, login authenticate authentication auth signin,
permission authorization access, certificate cert tls ssl https, url link address uri, server backend,
client frontend browser, database db sql, memory ram, image picture photo, string text str,
number integer int numeric, boolean bool, list array, dictionary dict map mapping,
field property attribute key, record item entry row entity, result output response, setup initialize init,
teardown cleanup finalize, async asynchronous, sync synchronize synchronous, timeout deadline, duration time,
interval periodic poll, expire ttl lifetime, offline network internet, container docker, kubernetes k8s,
javascript js, typescript ts, python py, macos mac osx, development dev, production prod, executable binary,
regex regexp pattern, wildcard glob, whitespace space blank, example sample, tutorial quickstart,
information info, specification spec, statistics stats metrics, message msg, maximum max, minimum min,
completion autocomplete autocompletion, monorepo workspace, traceback stacktrace backtrace,
null none nil undefined, allow permit accept, forbid disallow deny reject refuse block prohibit,
require mandatory must, parse decode deserialize unmarshal, serialize encode marshal dump stringify,
compress gzip deflate zip, escape quote sanitize, trim strip, walk traverse recurse recursive visit,
copy clone duplicate, close dispose shutdown, connect connection socket, route endpoint, hostname host domain,
symlink link, size length len, count number amount, begin start, end finish complete done, default fallback,
initial first, next following, parent ancestor, child subcommand descendant nested, cache memoize,
refresh invalidate, subscribe listen watch observe, emit notify fire trigger dispatch, queue buffer,
 mutex lock, unique distinct dedupe, empty blank, exact strict, help usage, prompt ask confirm,
color colour ansi, format pretty indent, alias rename, hidden invisible, random shuffle, hash digest checksum,
encrypt cipher, date datetime timestamp, decimal float precision, body payload, options opts, context ctx,
error err, request req, source src origin, destination dest target, attribute attr, utility util helper,
extension suffix, lowercase uppercase case, cookie session, chunk stream, user username, ip address addr
"""
"""Between commas, words that a reader may use for one another."""

CHANGE_WORDS = frozenset(
    """
    added announce announced announcement announcing blog breaking change-log changed changelog changelogs
    changes deprecated history introduced new news release released removed version
    """.split()  # noqa: SIM905
)
"""A query with none of these, and no version number, does not ask what changed."""


@cache
def stems_with_synonyms() -> frozenset[str]:
    """The keys of `synonyms`, which takes several times as long to make."""
    return frozenset(english_stems(SYNONYMS.replace(",", " ").split()))


@cache
def synonyms() -> dict[str, set[str]]:
    """From a stem to the stems of its synonyms."""
    found: dict[str, set[str]] = defaultdict(set)
    for group in SYNONYMS.split(","):
        stems = set(english_stems(group.split()))
        for term in stems:
            found[term] |= stems - {term}
    return dict(found)
