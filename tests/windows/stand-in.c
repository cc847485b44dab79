// The Windows programs that the suite needs on either side of hookguard.
//
//   stand-in print WORD...   prints each word on a line
//   stand-in short PATH      prints the 8.3 form of a path
//   stand-in wait            creates the file `started`, waits for `release`, and then creates `finished`
//   stand-in leave           starts `stand-in wait`, and exits
//   stand-in nest            starts `stand-in wait`, and waits for it
//   stand-in client          starts hookguard with a Windows pipe for its output, and reads until the pipe closes
#include <stdio.h>
#include <string.h>
#include <windows.h>

static void create(const char *name) {
    fclose(fopen(name, "w"));
}

static int wait_for_release(void) {
    create("started");
    for (int tenths = 0; tenths < 300 && GetFileAttributesA("release") == INVALID_FILE_ATTRIBUTES; tenths++) {
        Sleep(100);
    }
    create("finished");
    return 0;
}

static HANDLE start(char *line, HANDLE output) {
    STARTUPINFOA startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    startup.hStdOutput = startup.hStdError = output;
    PROCESS_INFORMATION process;
    if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process)) {
        ExitProcess(99);
    }
    return process.hProcess;
}

static int exit_code(HANDLE process) {
    DWORD code;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &code);
    return (int)code;
}

static int act_as_client(void) {
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE reader, writer;
    CreatePipe(&reader, &writer, &inherited, 0);
    SetHandleInformation(reader, HANDLE_FLAG_INHERIT, 0);
    char line[] = "hookguard", bytes[4096];
    HANDLE hook = start(line, writer);
    CloseHandle(writer);
    for (DWORD count; ReadFile(reader, bytes, sizeof bytes, &count, NULL);) {
        fwrite(bytes, 1, count, stdout);
    }
    return exit_code(hook);
}

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "print") == 0) {
        for (int index = 2; index < count; index++) {
            puts(words[index]);
        }
        return 0;
    }
    if (strcmp(mode, "short") == 0) {
        char name[MAX_PATH];
        return GetShortPathNameA(words[2], name, MAX_PATH) == 0 || puts(name) < 0;
    }
    if (strcmp(mode, "wait") == 0) {
        return wait_for_release();
    }
    if (strcmp(mode, "client") == 0) {
        return act_as_client();
    }
    char line[] = "stand-in wait";
    HANDLE child = start(line, GetStdHandle(STD_OUTPUT_HANDLE));
    return strcmp(mode, "nest") == 0 ? exit_code(child) : 0;
}
