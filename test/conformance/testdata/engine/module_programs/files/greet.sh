#!/bin/sh
echo "hello $1, $WORD"
pwd
