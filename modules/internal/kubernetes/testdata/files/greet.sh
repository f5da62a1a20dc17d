#!/bin/sh
echo "$CONTAINER $1 $FLAVOUR $PWD"
