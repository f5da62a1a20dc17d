dependencies: [inner]
