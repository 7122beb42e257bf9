// A filter whose config hook misbehaves as its config says. Each time that it only validates, it
// adds its process id to the file TRIALS.

#define _GNU_SOURCE

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

static bool says(cuttle_str json, const char* word) {
  return memmem(json.data, json.size, word, strlen(word)) != NULL;
}

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  static bool poisoned;
  (void)self;
  if (host->validating(config)) {
    FILE* trials = fopen(TRIALS, "a");
    fprintf(trials, "%d\n", getpid());
    fclose(trials);
    if (says(json, "brief")) usleep(12000);
    if (says(json, "slow")) usleep(says(json, "slower") ? 3000000 : 600000);
    if (poisoned) abort();
    poisoned = says(json, "poison");
  }
  if (says(json, "segv")) raise(SIGSEGV);
  if (says(json, "abort")) {
    fwrite(json.data, 1, json.size, stderr);
    abort();
  }
  if (says(json, "exit")) exit(0);
  while (says(json, "hang")) pause();
  // Bounded, in case nothing stops it.
  for (int i = 0; i < 1024 && says(json, "grow"); ++i) memset(malloc(1 << 20), 1, 1 << 20);
  return true;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {
      .size = sizeof filter,
      .version = CUTTLE_ABI_VERSION,
      .on_config = on_config,
  };
  host = given;
  return &filter;
}
