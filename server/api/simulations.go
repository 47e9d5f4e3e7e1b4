package api

func (r *routes) addSimulations() {}
