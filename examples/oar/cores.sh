#!/bin/bash
#OAR -n MyJob
#OAR -l nodes=4/core=1,walltime=20:00:00
#OAR -p "cluster='x41z'"
#OAR -O MyJob.%jobid%.output

echo "$(wc -l <"$OAR_NODE_FILE") cores"
