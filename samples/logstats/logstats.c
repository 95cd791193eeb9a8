/* The program behind before.folded and after.folded: it makes up an access log and summarises it.
 * With -DAFTER it is the next release, which checks UTF-8, drops a checksum, sorts latencies
 * faster, and has shrunk a hash table by mistake. */
#include <stdint.h>
#include <stdio.h>

enum { BATCHES = 300, LINES = 10000, LINE_BYTES = 128, PATHS = 6000, FIELDS = 5 };
#ifdef AFTER
enum { BUCKETS = 64 };
#else
enum { BUCKETS = 4096 };
#endif

struct entry {
    struct entry *next;
    uint32_t hash, hits;
};

struct request {
    char *fields[FIELDS];
    uint32_t time, status, latency;
};

static char lines[LINES][LINE_BYTES];
static uint32_t latencies[LINES], spare[LINES];
static struct entry entries[PATHS], *buckets[BUCKETS];
static uint64_t seed = 1, entry_count, result;

static uint32_t next_random(uint32_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

static char *append_text(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    return to;
}

static char *append_number(char *to, uint32_t number, int digits)
{
    for (int i = digits; i-- > 0; number /= 10)
        to[i] = (char)('0' + number % 10);
    return to + digits;
}

static void format_line(char *to)
{
    to = append_number(to, next_random(86400), 8);
    to = append_text(to, " GET /caf\xc3\xa9/products/");
    to = append_number(to, next_random(PATHS), 5);
    to = append_text(to, next_random(20) ? "/details 200 " : "/details 404 ");
    *append_number(to, next_random(60000), 5) = 0;
}

static void read_batch(void)
{
    for (int i = 0; i < LINES; i++)
        format_line(lines[i]);
}

#ifdef AFTER
static void validate_utf8(const char *text)
{
    for (int length; *text; text += length) {
        unsigned char first = (unsigned char)*text;
        length = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
        for (int i = 1; i < length; i++)
            result += (text[i] & 0xc0) != 0x80;
    }
}

static void sort_by_byte(const uint32_t *from, uint32_t *to, int shift)
{
    uint32_t starts[257] = {0};
    for (int i = 0; i < LINES; i++)
        starts[(from[i] >> shift & 255) + 1]++;
    for (int i = 1; i < 257; i++)
        starts[i] += starts[i - 1];
    for (int i = 0; i < LINES; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

static void sort_latencies(void)
{
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(latencies, spare, shift);
        sort_by_byte(spare, latencies, shift + 8);
    }
}
#else
static void checksum_line(const char *text)
{
    for (; *text; text++)
        result += (unsigned char)*text;
}

static void merge_runs(int first, int middle, int end)
{
    for (int a = first, b = middle, to = first; to < end; to++)
        spare[to] = latencies[b == end || (a < middle && latencies[a] <= latencies[b]) ? a++ : b++];
}

static void sort_latencies(void)
{
    for (int run = 1; run < LINES; run *= 2) {
        for (int i = 0; i < LINES; i += 2 * run)
            merge_runs(i, i + run < LINES ? i + run : LINES,
                       i + 2 * run < LINES ? i + 2 * run : LINES);
        for (int i = 0; i < LINES; i++)
            latencies[i] = spare[i];
    }
}
#endif

static void split_fields(char *text, struct request *request)
{
    for (int i = 0; i < FIELDS; i++) {
        request->fields[i] = text;
        while (*text > ' ' || *text & 0x80)
            text++;
        *text++ = 0;
    }
}

static uint32_t parse_number(const char *text)
{
    uint32_t number = 0;
    for (; *text; text++)
        number = number * 10 + (uint32_t)(*text - '0');
    return number;
}

static void parse_request(char *line, struct request *request)
{
#ifdef AFTER
    validate_utf8(line);
#else
    checksum_line(line);
#endif
    split_fields(line, request);
    request->time = parse_number(request->fields[0]);
    request->status = parse_number(request->fields[3]);
    request->latency = parse_number(request->fields[4]);
}

static uint32_t hash_path(const char *path)
{
    uint32_t hash = 2166136261U;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 16777619U;
    return hash;
}

static struct entry *find_entry(uint32_t hash)
{
    struct entry **link = &buckets[hash % BUCKETS];
    while (*link && (*link)->hash != hash)
        link = &(*link)->next;
    if (!*link) {
        *link = &entries[entry_count++];
        (*link)->hash = hash;
    }
    return *link;
}

static void count_hit(const struct request *request)
{
    find_entry(hash_path(request->fields[2]))->hits += request->status == 200;
}

static void index_batch(void)
{
    for (int i = 0; i < LINES; i++) {
        struct request request;
        parse_request(lines[i], &request);
        count_hit(&request);
        latencies[i] = request.latency;
    }
}

static void report_percentiles(void)
{
    sort_latencies();
    result += latencies[LINES / 2] + latencies[LINES * 99 / 100];
}

int main(void)
{
    for (int batch = 0; batch < BATCHES; batch++) {
        read_batch();
        index_batch();
        report_percentiles();
    }
    printf("%llu\n", (unsigned long long)result);
    return 0;
}
