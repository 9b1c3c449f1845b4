#include "folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table/file.h"

int enter_folder(void **state)
{
    char *path = pg_test_make_dir();
    assert_int_equal(chdir(path), 0);
    free(path);
    *state = getcwd(NULL, 0);
    umask(022);
    return 0;
}

int leave_folder(void **state)
{
    assert_int_equal(chdir("/"), 0);
    pg_test_remove_dir(*state);
    return 0;
}

void write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(fd >= 0 && pg_file_write(fd, text, strlen(text)));
    close(fd);
}

void assert_text(const char *path, const char *expected)
{
    struct pg_buf text = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    assert_true(fd >= 0 && pg_file_slurp(fd, 4096, &text));
    assert_string_equal(pg_buf_text(&text), expected);
    pg_buf_free(&text);
    close(fd);
}

void assert_mode(const char *path, unsigned mode)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, mode);
}

size_t count_files(const char *path)
{
    size_t count = 0;
    DIR *listing = opendir(path);
    assert_non_null(listing);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count - 2;
}
