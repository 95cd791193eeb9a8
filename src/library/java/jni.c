/* The native half of flamefold.Native. Text crosses as UTF-8 bytes, since JNI's own strings use a
 * modified encoding. */
#include <errno.h>
#include <jni.h>

#include "base/escape.h"
#include "library/sampler.h"
#include "pipeline/emit.h"

/* One call from Java. Its work never touches the JVM. */
struct job {
    bool (*work)(struct job *job);
    struct flamefold_sampler *sampler;
    struct ff_buf text; /* the words, each ended by a NUL */
    ff_strings words;
    struct ff_call call;
    bool ok;
    struct ff_buf result;

    pthread_mutex_t lock;
    struct ff_buf warnings; /* one a line */
};

static void add_warning(void *context, const char *message)
{
    struct job *job = context;
    pthread_mutex_lock(&job->lock);
    ff_buf_printf(&job->warnings, "%s\n", message);
    pthread_mutex_unlock(&job->lock);
}

/* Parses the words from `first` on as options. */
static bool begin(struct job *job, size_t first, const struct ff_option_binding *own)
{
    struct flamefold_options options = {sizeof options, job->words.items + first, add_warning, job};
    return ff_call_begin(&job->call, &options, own);
}

static bool is_set(const void *options, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)options)[i])
            return true;
    return false;
}

static bool create(struct job *job)
{
    struct ff_call *call = &job->call;
    struct ff_sampler_options own = {0};
    if (!begin(job, 0, &(struct ff_option_binding){&ff_sampler_option_group, &own}))
        return false;
    if (own.duration)
        return ff_fail_usage(&call->err, "a Profiler has no -d") ||
               ff_way_out(&call->err, "call stop()");
    if (is_set(&call->settings.filter, sizeof call->settings.filter) ||
        is_set(&call->settings.draw, sizeof call->settings.draw))
        return ff_fail_usage(&call->err, "filters and drawing options do not act on sampling") ||
               ff_way_out(&call->err, "give them to dump()");
    job->sampler = ff_sampler_new(call, own.hertz, ff_call_wants(call));
    return job->sampler != NULL;
}

static bool start(struct job *job)
{
    return ff_sampler_start_afresh(job->sampler, &job->call.err);
}

static bool stop(struct job *job)
{
    struct flamefold_error error;
    return flamefold_sampler_stop(job->sampler, &error) == 0 ||
           ff_fail(&job->call.err, "%s", error.message);
}

static bool release(struct job *job)
{
    flamefold_sampler_free(job->sampler);
    return true;
}

/* Without a sampler, the plan has only been checked. */
static bool emit(struct job *job, struct ff_plan *plan)
{
    struct ff_call *call = &job->call;
    struct ff_profile profile = {0};
    bool ok = !job->sampler || (ff_sampler_copy(job->sampler, call, &profile) &&
                                ff_emit(&profile, plan, &call->settings, &call->diag, &call->err));
    ff_profile_free(&profile);
    ff_plan_free(plan);
    return ok;
}

static bool dump_bytes(struct job *job)
{
    struct ff_call *call = &job->call;
    struct ff_plan plan;
    return begin(job, 1, NULL) &&
           ff_plan_memory(&plan, &call->settings, job->words.items[0], &job->result, &call->err) &&
           emit(job, &plan) && (!job->result.failed || ff_fail_memory(&call->err)) &&
           (job->result.len < INT32_MAX || ff_fail(&call->err, "it is too large for an array") ||
            ff_way_out(&call->err, "dump to a file"));
}

static bool dump_file(struct job *job)
{
    struct ff_call *call = &job->call;
    struct ff_plan plan;
    return begin(job, 1, NULL) &&
           ff_plan_outputs(&plan, &call->settings, NULL, job->words.items[0], &call->err) &&
           emit(job, &plan);
}

static bool take_words(JNIEnv *env, jbyteArray words, struct job *job)
{
    jsize size = words ? (*env)->GetArrayLength(env, words) : 0;
    if (!ff_buf_reserve(&job->text, (size_t)size))
        return false;
    if (size)
        (*env)->GetByteArrayRegion(env, words, 0, size, (jbyte *)job->text.data);
    job->text.len = (size_t)size;
    for (struct ff_span rest = ff_buf_view(&job->text); rest.len;)
        if (!FF_PUSH(job->words, ff_span_split(&rest, '\0').ptr))
            return false;
    return FF_PUSH(job->words, NULL);
}

/* NULL if an exception is pending, or becomes so. */
static jbyteArray to_array(JNIEnv *env, const struct ff_buf *bytes)
{
    jbyteArray array =
        (*env)->ExceptionCheck(env) ? NULL : (*env)->NewByteArray(env, (jsize)bytes->len);
    if (array && bytes->len)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)bytes->len, (const jbyte *)bytes->data);
    return array;
}

/* Native.report() logs the warnings and throws the error. */
static void report(JNIEnv *env, jclass class, const struct job *job)
{
    struct ff_buf error = {0};
    if (!job->ok)
        ff_escape_plain(&error, ff_span_of(ff_error_text(&job->call.err).text));
    jbyteArray warnings = to_array(env, &job->warnings);
    jbyteArray message = job->ok ? NULL : to_array(env, &error);
    ff_buf_free(&error);
    jmethodID method = (*env)->ExceptionCheck(env)
                           ? NULL
                           : (*env)->GetStaticMethodID(env, class, "report", "([B[BZ)V");
    if (method)
        (*env)->CallStaticVoidMethod(env, class, method, warnings, message,
                                     (jboolean)(job->call.err.kind == FF_ERROR_USAGE));
}

static void *do_work(void *context)
{
    struct job *job = context;
    pthread_setname_np(pthread_self(), "flamefold");
    job->ok = job->work(job);
    return NULL;
}

/* A Java thread may have little stack left, and an overflow in native code ends the JVM. So the
 * work gets a thread of its own. Stopping must succeed even where no more can be made. */
static void work_apart(struct job *job)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, do_work, job);
    if (!errno)
        pthread_join(thread, NULL);
    else if (job->work == stop || job->work == release)
        job->ok = job->work(job);
    else
        ff_fail_errno(&job->call.err, "cannot start a thread");
}

/* Returns the job's result, if it has one. `*sampler` is read and updated. */
static jbyteArray run(JNIEnv *env, jclass class, bool (*work)(struct job *job), jlong *sampler,
                      jbyteArray words)
{
    struct job job = {
        .work = work, .sampler = (void *)(intptr_t)*sampler, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (take_words(env, words, &job) || ff_fail_memory(&job.call.err))
        work_apart(&job);
    *sampler = (intptr_t)job.sampler;
    if (!job.ok || job.warnings.len)
        report(env, class, &job);
    jbyteArray result = work == dump_bytes ? to_array(env, &job.result) : NULL;
    ff_call_end(&job.call, true, NULL);
    ff_buf_free(&job.text);
    free(job.words.items);
    ff_buf_free(&job.result);
    ff_buf_free(&job.warnings);
    return result;
}

JNIEXPORT jlong Java_flamefold_Native_create(JNIEnv *env, jclass class, jbyteArray words)
{
    jlong sampler = 0;
    run(env, class, create, &sampler, words);
    return sampler;
}

JNIEXPORT void Java_flamefold_Native_start(JNIEnv *env, jclass class, jlong sampler)
{
    run(env, class, start, &sampler, NULL);
}

JNIEXPORT void Java_flamefold_Native_stop(JNIEnv *env, jclass class, jlong sampler)
{
    run(env, class, stop, &sampler, NULL);
}

JNIEXPORT void Java_flamefold_Native_release(JNIEnv *env, jclass class, jlong sampler)
{
    run(env, class, release, &sampler, NULL);
}

JNIEXPORT jbyteArray Java_flamefold_Native_dumpBytes(JNIEnv *env, jclass class, jlong sampler,
                                                     jbyteArray words)
{
    return run(env, class, dump_bytes, &sampler, words);
}

JNIEXPORT void Java_flamefold_Native_dumpFile(JNIEnv *env, jclass class, jlong sampler,
                                              jbyteArray words)
{
    run(env, class, dump_file, &sampler, words);
}
