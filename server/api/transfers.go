package api

func (r *routes) addTransfers() {}
