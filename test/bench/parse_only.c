/* The baseline for merging: json-c parses each line of the files named, and nothing is kept. */
#include <json.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct json_tokener *tokener = json_tokener_new();
    char *line = NULL;
    size_t capacity = 0;
    int failures = 0;

    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file) {
            failures++;
            break;
        }
        for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
            if (line[0] != '{')
                continue;
            json_tokener_reset(tokener);
            struct json_object *event = json_tokener_parse_ex(tokener, line, (int)length);
            failures += event == NULL;
            json_object_put(event);
        }
        fclose(file);
    }
    free(line);
    json_tokener_free(tokener);
    return failures > 0;
}
