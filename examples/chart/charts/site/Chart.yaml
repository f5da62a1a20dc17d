apiVersion: v2
name: site
description: One static page
version: 0.1.0
