#!/bin/bash
echo "job 2 ran in $PWD on worker $SCHEDULER_WORKER"
