#!/bin/bash
echo "job 1 ran in $PWD on worker $SCHEDULER_WORKER"
