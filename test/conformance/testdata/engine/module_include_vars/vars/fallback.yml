fell_back: true
