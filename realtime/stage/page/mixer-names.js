// These are General MIDI's instruments, eight to a family and in the order of their programs, and the usual drum kits.

export const FAMILIES = {
  "Pianos": "Grand piano, Bright piano, Electric grand, Honky-tonk piano, Electric piano, FM piano, Harpsichord, Clavinet",
  "Tuned percussion": "Celesta, Glockenspiel, Music box, Vibraphone, Marimba, Xylophone, Tubular bells, Dulcimer",
  "Organs": "Drawbar organ, Percussive organ, Rock organ, Church organ, Reed organ, Accordion, Harmonica, Bandoneon",
  "Guitars": "Nylon guitar, Steel guitar, Jazz guitar, Clean guitar, Muted guitar, Overdriven guitar, Distorted guitar, Guitar harmonics",
  "Basses": "Double bass, Fingered bass, Picked bass, Fretless bass, Slap bass 1, Slap bass 2, Synth bass 1, Synth bass 2",
  "Strings": "Violin, Viola, Cello, Bowed bass, Tremolo strings, Pizzicato strings, Harp, Timpani",
  "Ensembles": "Strings, Slow strings, Synth strings 1, Synth strings 2, Choir aahs, Choir oohs, Synth voice, Orchestra hit",
  "Brass": "Trumpet, Trombone, Tuba, Muted trumpet, French horn, Brass section, Synth brass 1, Synth brass 2",
  "Reeds": "Soprano sax, Alto sax, Tenor sax, Baritone sax, Oboe, Cor anglais, Bassoon, Clarinet",
  "Pipes": "Piccolo, Flute, Recorder, Pan flute, Blown bottle, Shakuhachi, Whistle, Ocarina",
  "Synth leads": "Square, Sawtooth, Calliope, Chiff, Charang, Voice lead, Fifths, Bass and lead",
  "Synth pads": "New age, Warm pad, Polysynth, Choir pad, Bowed pad, Metallic pad, Halo, Sweep",
  "Synth effects": "Rain, Soundtrack, Crystal, Atmosphere, Brightness, Goblins, Echoes, Science fiction",
  "Folk": "Sitar, Banjo, Shamisen, Koto, Kalimba, Bagpipes, Fiddle, Shehnai",
  "Percussion": "Tinkle bell, Agogo, Steel drums, Wood block, Taiko, Melodic tom, Synth drum, Reverse cymbal",
  "Noises": "Fret noise, Breath, Seashore, Birds, Telephone, Helicopter, Applause, Gunshot",
};

export const KITS = { 0: "Standard kit", 8: "Room kit", 16: "Power kit", 24: "Electronic kit", 25: "Drum machine", 32: "Jazz kit", 40: "Brushes" };
