// Plays whichever program it is named after, by handing its streams, folder, variables and words to stand_in.py.
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

static char *words[4096];
static int count;

static void add(const wchar_t *word) {
  int size = WideCharToMultiByte(CP_UTF8, 0, word, -1, NULL, 0, NULL, NULL);
  WideCharToMultiByte(CP_UTF8, 0, word, -1, words[count++] = malloc(size), size, NULL, NULL);
}

int wmain(int argc, wchar_t **argv) {
  HMODULE wine = GetModuleHandleW(L"ntdll.dll");
  LONG(WINAPI * spawn)(char **, int) = (void *)GetProcAddress(wine, "__wine_unix_spawnvp");
  LONG (*to_descriptor)(HANDLE, unsigned, int *, unsigned *) = (void *)GetProcAddress(wine, "wine_server_handle_to_fd");
  wchar_t text[4096];
  add(_wgetenv(L"STAND_IN_PYTHON"));
  add(L"-IS");
  add(_wgetenv(L"STAND_IN_SCRIPT"));
  for (int stream = 0; stream < 3; stream++) {
    int descriptor;
    if (to_descriptor(GetStdHandle(STD_INPUT_HANDLE - stream), 0, &descriptor, NULL)) return 126;
    add(_itow(descriptor, text, 10));
  }
  GetCurrentDirectoryW(ARRAYSIZE(text), text);
  add(text);
  GetModuleFileNameW(NULL, text, ARRAYSIZE(text));
  add(text);
  for (wchar_t *entry = GetEnvironmentStringsW(); *entry; entry += wcslen(entry) + 1) add(entry);
  add(L"--");
  for (int at = 1; at < argc; at++) add(argv[at]);
  return spawn(words, TRUE);
}
