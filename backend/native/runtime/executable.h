/* ---- The executable ---- */

static void mt_entry(const void *unused);

static void mt_write(int stream, const char *text, size_t length) {
    if (stream == 2) fflush(stdout);
    fwrite(text, 1, length, stream == 2 ? stderr : stdout);
}

int main(void) {
    static char message[1 << 14];
    mt_fault fault = {0};
    mt_guarded(mt_entry, NULL, &fault);
    int status = fflush(stdout) || ferror(stdout) ? 2 : 0;
    if (status) perror("error: cannot write the output");
    if (fault.message) {
        const mt_site site = mt_site_of(fault.site);
        mt_describe(&fault, message, sizeof message);
        fprintf(stderr, "error: %s\n", message);
        if (site.path) fprintf(stderr, " --> %s:%d\n", site.path, site.line);
        if (site.path && *site.text) fprintf(stderr, "%d | %s\n", site.line, site.text);
        fputs(site.callers, stderr);
        status = 1;
    }
#ifdef MT_HAS_FILES
    if (mt_close_files() && !status) {
        perror("error: cannot finish writing a file");
        status = 1;
    }
#endif
    mt_discard_operands();
    /* The system takes the memory back faster than `free` would. */
    if (!MT_REUSES) mt_release_memory(fault.message != NULL);
    return status;
}
