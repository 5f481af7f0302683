package bridge

func (b *Bridge) startDoctor() error { return nil }
