dependencies: [opener, {name: needed}]
