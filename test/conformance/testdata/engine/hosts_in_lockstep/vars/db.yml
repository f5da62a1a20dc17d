tier: db
