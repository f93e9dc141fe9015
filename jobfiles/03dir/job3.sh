#!/bin/bash
echo "job 3 ran in $PWD on worker $SCHEDULER_WORKER"
