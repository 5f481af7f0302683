package bridge

func (b *Bridge) startConsole() error { return nil }
