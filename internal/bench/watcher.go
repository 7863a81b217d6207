package main

func (p *project) watch() (stop func(), err error) { return func() {}, nil }
