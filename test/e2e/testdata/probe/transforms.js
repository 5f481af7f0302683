function shout({ text }) {
  return { data: text.toUpperCase() };
}

function spinForEver() {
  for (;;);
}
