using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Modstep.Tests
{
    internal static class NumberTests
    {
        private static readonly Dictionary<string, Func<string[], object>> Operations = new()
        {
            ["fx.add"] = words => (Number(words[1]) + Number(words[2])).Bits,
            ["fx.sub"] = words => (Number(words[1]) - Number(words[2])).Bits,
            ["fx.mul"] = words => (Number(words[1]) * Number(words[2])).Bits,
            ["fx.div"] = words => (Number(words[1]) / Number(words[2])).Bits,
            ["fx.rem"] = words => (Number(words[1]) % Number(words[2])).Bits,
            ["fx.neg"] = words => (-Number(words[1])).Bits,
            ["fx.from_int"] = words => Fx.FromInt(Bits(words[1])).Bits,
            ["fx.to_int"] = words => Number(words[1]).ToInt(),
            ["fx.print"] = words => Number(words[1]).ToString(),
            ["dice.next_u64"] = words => (long)Rolls(words).Next(),
            ["dice.below"] = words => (long)Rolls(words).Below((ulong)Bits(words[5])),
            ["dice.unit"] = words => Rolls(words).Unit().Bits,
            ["dice.chance"] = words => Rolls(words).Chance(Number(words[5])) ? 1L : 0L,
        };

        public static void EveryOperationGivesItsGoldenVectors()
        {
            var lines = File.ReadAllLines(Path.Combine(Program.Repository, "runtime/core/golden.txt"));
            foreach (var (name, operation) in Operations)
            {
                var vectors = lines.Select(line => line.Split(' ')).Where(words => words[0] == name).ToList();
                Assert.Equal(true, vectors.Count > 0, name);
                foreach (var words in vectors)
                {
                    var expected = words[^1][0] == '"' ? (object)words[^1].Trim('"') : Bits(words[^1]);
                    Assert.Equal(expected, operation(words), string.Join(" ", words));
                }
            }
        }

        public static void ACommandIsTheSameJsonInEveryCulture()
        {
            var before = CultureInfo.CurrentCulture;
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            culture.NumberFormat.NumberDecimalSeparator = ",";
            culture.NumberFormat.NegativeSign = "−";
            CultureInfo.CurrentCulture = culture;
            var json = new Command(1, "a.b").With("rate", -Fx.One / 4).With("count", -2).With("name", "\"\n").ToString();
            CultureInfo.CurrentCulture = before;
            Assert.Equal(@"{""seat"":1,""command"":""a.b"",""args"":{""rate"":-0.25,""count"":-2,""name"":""\""\n""}}", json);
        }

        private static long Bits(string word) =>
            word.StartsWith("0x", StringComparison.Ordinal) ? Convert.ToInt64(word, 16) : long.Parse(word, CultureInfo.InvariantCulture);

        private static Fx Number(string word) => Fx.FromBits(Bits(word));

        private static Dice Rolls(string[] words) =>
            new((ulong)Bits(words[1]), words[2].Trim('"'), Bits(words[3]), (ulong)Bits(words[4]));
    }
}
