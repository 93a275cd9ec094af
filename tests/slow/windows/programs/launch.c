// Runs the line in LAUNCH, with NAME set for each variable WINDOWS_NAME. Wine itself overwrites PATH and USERPROFILE.
#include <wchar.h>
#include <windows.h>

int wmain(void) {
  for (wchar_t *entry = GetEnvironmentStringsW(); *entry; entry += wcslen(entry) + 1) {
    if (wcsncmp(entry, L"WINDOWS_", 8) == 0) _wputenv(entry + 8);
  }
  STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
  start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child;
  DWORD code = 127;
  if (CreateProcessW(NULL, _wgetenv(L"LAUNCH"), NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
  }
  return code;
}
