using System;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Modstep.Tests
{
    /// <summary>
    /// Runs every public method of the classes named *Tests. No test framework runs on both .NET and Mono without
    /// fetching packages. Its arguments are the repository, and a folder with realm.modpack, factory.modpack and unruly.mod.
    /// </summary>
    internal static class Program
    {
        public static string Repository { get; private set; } = "";

        public static string Folder { get; private set; } = "";

        /// <summary>Loads a pack whose pack.toml ends like this.</summary>
        public static Pack LoadPack(Loader loader, string rest = "")
        {
            var path = Path.Combine(Folder, "pack.toml");
            File.WriteAllText(path, "[pack]\nname = 'test'\n" + rest);
            return loader.Load(path);
        }

        public static Pack LoadExample(string name)
        {
            using var loader = new Loader();
            return loader.Load(Path.Combine(Folder, name + ".modpack"));
        }

        private static int Main(string[] arguments)
        {
            Repository = arguments[0];
            Folder = arguments[1];
            var classes = typeof(Program).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal));
            var tests = classes.SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)).ToList();
            var failures = 0;
            foreach (var test in tests)
            {
                try
                {
                    test.Invoke(null, null);
                }
                catch (TargetInvocationException failure)
                {
                    Console.WriteLine($"{test.Name} FAILED: {failure.InnerException}");
                    failures++;
                }
                // Delegates that the library still holds must survive this, and forgotten handles are freed by it.
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            Console.WriteLine($"{tests.Count - failures} of {tests.Count} tests passed");
            return failures == 0 && tests.Count > 0 ? 0 : 1;
        }
    }

    internal static class Assert
    {
        public static void Equal<T>(T expected, T actual, string context = "")
        {
            if (!Equals(expected, actual))
            {
                throw new InvalidOperationException($"expected {expected}, got {actual} {context}");
            }
        }

        public static void Contains(string part, string? text) =>
            Equal(true, text?.Contains(part, StringComparison.Ordinal), $"looking for {part} in {text}");

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                return exception;
            }
            throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
        }
    }
}
