resources: [web.yaml]
configMapGenerator: [{name: settings, literals: [colour=blue]}]
