#!/bin/bash
echo "The matrix is singular." >&2
exit 3
