set(sets baseline)
