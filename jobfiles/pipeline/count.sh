#!/bin/sh
# Prints how often each word of stdin occurs.
tr -cs '[:alpha:]' '\n' | tr '[:upper:]' '[:lower:]' | sort | uniq -c
