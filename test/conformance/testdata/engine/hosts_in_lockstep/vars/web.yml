tier: web
